package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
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

	mode := fs.FileMode(0o666)
	if result.Private {
		mode = 0o600
	}
	var made []string
	// The jobspec comes last, so that it is never seen without its variables.
	for _, f := range slices.Backward(result.Files) {
		err := create(root, f, mode, &made)
		if err == nil {
			continue
		}
		for _, name := range slices.Backward(made) {
			err = errors.Join(err, root.Remove(name))
		}
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s: %w; move it away to import it again", filepath.Join(dir, f.Path), fs.ErrExist)
		}
		return fmt.Errorf("write in %s: %w", dir, err)
	}
	return nil
}

// create adds to made whatever it creates.
func create(root *os.Root, f File, mode fs.FileMode, made *[]string) error {
	for end, r := range f.Path {
		if r == '/' && root.Mkdir(f.Path[:end], 0o777) == nil {
			*made = append(*made, f.Path[:end])
		}
	}
	file, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	*made = append(*made, f.Path)
	_, err = file.Write(f.Data)
	return errors.Join(err, file.Close())
}

// Append adds a paragraph to the end of a file in dir, which it creates if need be.
func Append(dir, name, text string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || info.Size() > 0 {
		text = "\n" + text
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
