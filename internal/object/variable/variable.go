// Package variable reads Nomad Variables from the files of `nomad var put` and from SOPS
// files, and compares them. Nothing that it returns as text holds an item's value.
package variable

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/sops"
	"github.com/jobctl/jobctl/internal/text/pattern"
)

// ReservedPrefix starts the paths of the ledger.
const ReservedPrefix = "jobctl/"

// maxSize is Nomad's limit for the names and values of one Variable together.
const maxSize = 64 << 10

var (
	validPath      = pattern.Lazy(`^[\w~-]+(/[\w~-]+)*$`)
	validNamespace = pattern.Lazy(`^[a-zA-Z0-9-]{1,128}$`)
	// Of the paths below nomad, Nomad lets a person write only these.
	openNomadPath = pattern.Lazy(`^nomad/(jobs(/.+)?|job-templates/[^/]+)$`)
)

// A Body holds a Variable's items.
type Body struct {
	// items has no values while encrypted is set.
	items     map[string]string
	encrypted *sops.File
	// defaultNamespace is kept for a file that turns out to name none.
	defaultNamespace string
}

// NewBody returns the Body of a Variable that Nomad has.
func NewBody(items map[string]string) *Body { return &Body{items: items} }

// Kind returns object.Variable.
func (*Body) Kind() object.Kind { return object.Variable }

// Format keeps the values out of whatever prints a Body.
func (*Body) Format(s fmt.State, _ rune) { fmt.Fprint(s, object.Hidden) }

// Items returns the items of a Variable, or nil while it is encrypted.
func Items(o *object.Object) map[string]string {
	if Encrypted(o) != nil {
		return nil
	}
	return bodyOf(o.Body).items
}

// Encrypted returns the SOPS file of a Variable, or nil if there is nothing to decrypt.
func Encrypted(o *object.Object) *sops.File { return bodyOf(o.Body).encrypted }

func bodyOf(b object.Body) *Body {
	if body, ok := b.(*Body); ok {
		return body
	}
	return &Body{}
}

// Parse is the object.Parser of Variables. If sops has encrypted the path or the namespace,
// the object has no Name until it is decrypted. A file in the clear has no Hash, since a
// value could be guessed from one.
func Parse(f object.File) (*object.Object, error) {
	// JSON would put another character in place of such a byte, and so change a password.
	if !utf8.Valid(f.Data) {
		return nil, errors.New("the file is not in UTF-8; save it in that encoding")
	}
	read := readHCL
	switch name := strings.ToLower(path.Base(f.Name)); {
	case sops.IsFileName(name):
		return parseEncrypted(f)
	case path.Ext(name) == ".json":
		read = readJSON
	case path.Ext(name) != ".hcl":
		return nil, errors.New("a Variable's file is named *.hcl, *.json, *.sops.yaml or *.sops.json; rename this one, or leave it out of manage.variables")
	}
	d, err := read(f.Data)
	if err != nil {
		return nil, err
	}
	return d.object(f.Namespace)
}

// A declaration is what a file says, in any format. A line is 0 if it is not known.
type declaration struct {
	path, namespace         string
	pathLine, namespaceLine int
	items                   map[string]string
	warnings                []*object.Error
}

func (d declaration) object(defaultNamespace string) (*object.Object, error) {
	if err := cmp.Or(d.checkPath(), d.checkNamespace(), d.checkItems()); err != nil {
		return nil, err
	}
	return &object.Object{
		Key:              object.Key{Kind: object.Variable, Namespace: cmp.Or(d.namespace, defaultNamespace), Name: d.cleanPath()},
		CallersNamespace: d.namespace == "",
		Warnings:         d.warnings,
		Body:             &Body{items: d.items},
	}, nil
}

func (d declaration) cleanPath() string { return strings.Trim(d.path, " /") }

func (d declaration) checkPath() error {
	switch p := d.cleanPath(); {
	case p == "":
		return object.Errorf(d.pathLine, "the Variable has no path; add one, such as nomad/jobs/web")
	case len(p) > 128 || !validPath().MatchString(p):
		return object.Errorf(d.pathLine, "the path is not valid; use at most 128 letters, digits and - _ ~, with single slashes between its parts")
	case strings.HasPrefix(p, ReservedPrefix):
		return object.Errorf(d.pathLine, "the path %s is refused: jobctl keeps its ledger under %s; choose another path", p, ReservedPrefix)
	case strings.HasPrefix(p+"/", "nomad/") && !openNomadPath().MatchString(p):
		return object.Errorf(d.pathLine, "Nomad reserves the path %s; use one below nomad/jobs, or one outside nomad/", p)
	}
	return nil
}

func (d declaration) checkNamespace() error {
	if d.namespace != "" && !validNamespace().MatchString(d.namespace) {
		return object.Errorf(d.namespaceLine, "the namespace is not valid; use at most 128 letters, digits and dashes")
	}
	return nil
}

func (d declaration) checkItems() error {
	size := 0
	for name, value := range d.items {
		size += len(name) + len(value)
	}
	switch {
	case len(d.items) == 0:
		return object.Errorf(0, "the Variable has no items, and Nomad stores none without; add one under items")
	case size > maxSize:
		return object.Errorf(0, "the items are larger than the 64 KiB that Nomad allows a Variable; split them")
	}
	return nil
}

// Compare says which items a write would add, change and remove. live may be nil. Of an
// encrypted Variable it compares the names alone.
func Compare(want *object.Object, live *object.Live) object.Difference {
	var have map[string]string
	if live != nil {
		have = bodyOf(live.Body).items
	}
	body := bodyOf(want.Body)
	items := maps.Clone(body.items)
	if body.encrypted != nil {
		for name := range items {
			items[name] = have[name]
		}
	}
	return object.Difference{Changes: object.SecretChanges(fields(have), fields(items)), Unknown: body.encrypted != nil}
}

func fields(items map[string]string) object.Fields {
	byPath := object.Fields{}
	for name, value := range items {
		byPath["items."+name] = value
	}
	return byPath
}

// Values returns the values that a Body holds in the clear, so that they can be masked.
func Values(b object.Body) []string { return slices.Collect(maps.Values(bodyOf(b).items)) }
