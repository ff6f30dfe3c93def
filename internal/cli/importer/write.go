package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Write creates the result's files under dir, all of them or none. If one is
// there already, the error is an fs.ErrExist.
func Write(dir string, result Result) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var made []string
	// The jobspec comes last, so that it is never seen without its variables.
	for _, f := range slices.Backward(result.Files) {
		err := create(root, f, &made)
		if err == nil {
			continue
		}
		for _, name := range slices.Backward(made) {
			err = errors.Join(err, root.Remove(name))
		}
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s: %w; move it away to import the job again", filepath.Join(dir, f.Path), fs.ErrExist)
		}
		return fmt.Errorf("write in %s: %w", dir, err)
	}
	return nil
}

// create adds to made whatever it creates.
func create(root *os.Root, f File, made *[]string) error {
	if folder := path.Dir(f.Path); root.Mkdir(folder, 0o777) == nil {
		*made = append(*made, folder)
	}
	file, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*made = append(*made, f.Path)
	_, err = file.Write(f.Data)
	return errors.Join(err, file.Close())
}
