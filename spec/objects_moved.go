package spec

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// unlistedFiles are the repository's files that the manage block does not list.
type unlistedFiles struct {
	tree   *tree.Tree
	listed map[string]object.Kind
	// walk lists the repository, which only a run with a removed object needs.
	walk   func() (names, unread []string)
	parsed memo[*object.Object]
}

func newUnlistedFiles(t *tree.Tree, listed map[string]object.Kind) *unlistedFiles {
	return &unlistedFiles{tree: t, listed: listed, walk: sync.OnceValues(func() ([]string, []string) { return filesUnder(t, ".") })}
}

func (u *unlistedFiles) unreadFolders() []string {
	_, unread := u.walk()
	return unread
}

// declaring returns those that declare a recorded object, and have the name, the folder or the
// extension that its file had.
func (u *unlistedFiles) declaring(k object.Key, r object.Record) (files []string) {
	// The old name says how to read a file that has another ending now.
	format := fmt.Sprint(k.Kind, " ", k.Namespace, " ", strings.TrimPrefix(path.Base(r.File), stemOf(r.File)), " ")
	names, _ := u.walk()
	for _, name := range names {
		sameStem := stemOf(name) == stemOf(r.File)
		alike := sameStem || path.Dir(name) == path.Dir(r.File) || path.Ext(name) == path.Ext(r.File)
		if !alike || u.listed[name] != "" {
			continue
		}
		readAs := format
		if k.Kind == object.Policy {
			readAs += k.Name // which is part of its hash
		}
		o := u.parsed.get(readAs+" "+name, func() *object.Object {
			o, _ := parseObject(u.tree, name, k.Kind, object.File{Name: r.File, Namespace: k.Namespace})
			return o
		})
		if o == nil {
			continue
		}
		// A policy's contents do not name it, and those of a SOPS file may hide the name.
		unnamed := k.Kind == object.Policy || o.Name == ""
		same := o.Key == k
		if unnamed {
			same = sameStem || o.Hash == r.Hash
		}
		if same {
			files = append(files, name)
		}
	}
	return files
}

// stemOf returns a file's name up to its first dot.
func stemOf(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return stem
}
