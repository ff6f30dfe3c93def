package variable

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/sops"
)

func parseEncrypted(f object.File) (*object.Object, error) {
	file, err := sops.Parse(f.Data)
	if err != nil {
		return nil, err
	}
	d, err := readNames(file)
	if err != nil {
		return nil, err
	}
	o := &object.Object{
		Key:              object.Key{Kind: object.Variable},
		CallersNamespace: d.namespace == "",
		Warnings:         d.warnings,
		Body:             &Body{items: d.items, encrypted: file, defaultNamespace: f.Namespace},
	}
	hasPath, hasNamespace := !sops.IsCiphertext(d.path), !sops.IsCiphertext(d.namespace)
	if hasPath {
		err = d.checkPath()
	}
	if hasNamespace {
		o.Namespace = cmp.Or(d.namespace, f.Namespace)
		err = cmp.Or(err, d.checkNamespace())
	}
	if err := cmp.Or(err, d.checkItems()); err != nil {
		return nil, err
	}
	if hasPath && hasNamespace {
		o.Name = d.cleanPath()
	}
	// The file holds random bytes, so its digest tells nothing of a value. In another
	// namespace the same file is another Variable.
	o.Hash = object.Digest(fmt.Appendf(nil, "%s %s", o.Namespace, file.Digest))
	return o, nil
}

// readNames reads what sops leaves in the clear. The items get no values.
func readNames(file *sops.File) (declaration, error) {
	d, seen := declaration{items: map[string]string{}}, map[string]bool{}
	for key, value := range sops.Entries(file.Content) {
		name := strings.ToLower(key.Value)
		if seen[name] {
			return d, object.Errorf(key.Line, "%s is set twice; remove one", name)
		}
		seen[name] = true
		switch name {
		case "path":
			d.path, d.pathLine = scalar(value), key.Line
		case "namespace":
			d.namespace, d.namespaceLine = scalar(value), key.Line
		case "items":
			if err := d.readItemNames(value); err != nil {
				return d, err
			}
		case "createindex", "modifyindex", "createtime", "modifytime":
			// `nomad var get -out json` writes these.
		default:
			return d, object.Errorf(key.Line, "a Variable has only path, namespace and items; move %q below items with `sops edit`", key.Value)
		}
	}
	return d, nil
}

func scalar(n *yaml.Node) string {
	if n.Tag == "!!null" {
		return ""
	}
	return n.Value
}

func (d *declaration) readItemNames(items *yaml.Node) error {
	if items.Kind != yaml.MappingNode {
		return object.Errorf(items.Line, "items is a map of names to values; fix it with `sops edit`")
	}
	for key, value := range sops.Entries(items) {
		switch _, twice := d.items[key.Value]; {
		case twice:
			return object.Errorf(key.Line, "the item %q is set twice; remove one", key.Value)
		case value.Kind != yaml.ScalarNode:
			return object.Errorf(key.Line, "the item %q is a list or a map, and a Variable holds only text; put it in quotes with `sops edit`", key.Value)
		case value.Tag == "!!null":
			return object.Errorf(key.Line, `the item %q has no value; give it one with `+"`sops edit`"+`, or "" for an empty one`, key.Value)
		case sops.MayBeRespelled(value.Value):
			d.warn(key.Line, "the item %q had no quotes, so sops may have changed its spelling; check it and put it in quotes with `sops edit`", key.Value)
		}
		d.items[key.Value] = ""
	}
	return nil
}

// Decrypted returns a copy of an encrypted Variable with the path, the namespace and the
// items that sops has printed as JSON.
func Decrypted(o *object.Object, plaintext []byte) (*object.Object, error) {
	// A number or a boolean counts as the text that sops prints for it.
	var file struct {
		Path, Namespace any
		Items           map[string]any
	}
	decoder := json.NewDecoder(bytes.NewReader(plaintext))
	decoder.UseNumber()
	if decoder.Decode(&file) != nil {
		return nil, object.Errorf(0, "what sops printed is not a Variable; check the file with `sops decrypt`")
	}
	d := declaration{path: textOf(file.Path), namespace: textOf(file.Namespace), items: map[string]string{}, warnings: o.Warnings}
	for name, value := range file.Items {
		d.items[name] = textOf(value)
	}
	decrypted, err := d.object(bodyOf(o.Body).defaultNamespace)
	if err != nil {
		return nil, err
	}
	decrypted.File, decrypted.Hash, decrypted.CallersNamespace = o.File, o.Hash, o.CallersNamespace
	return decrypted, nil
}

func textOf(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
