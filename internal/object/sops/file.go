// Package sops reads a SOPS file without decrypting it, and decides which of its keys the
// sops program may try. It runs no program.
package sops

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/text/pattern"
)

var (
	fileName  = pattern.Lazy(`(?i).\.sops\.(ya?ml|json)$`)
	errorLine = pattern.Lazy(`^yaml: line (\d+):`)
)

// IsFileName reports whether a file of that name holds SOPS data.
func IsFileName(name string) bool { return fileName().MatchString(name) }

// IsCiphertext reports whether sops has encrypted a value.
func IsCiphertext(value string) bool { return strings.HasPrefix(value, "ENC[") }

// MayBeRespelled reports whether an encrypted value was a fraction or a date. sops keeps
// 1.10 as 1.1, and adds a time to a date.
func MayBeRespelled(value string) bool {
	return IsCiphertext(value) && (strings.HasSuffix(value, "type:float]") || strings.HasSuffix(value, "type:time]"))
}

// A File is an encrypted file, in YAML or JSON.
type File struct {
	// Content is the map at the top, without the entry "sops".
	Content *yaml.Node
	// Digest stands for the whole file, whatever its line ends.
	Digest string

	document *yaml.Node
	metadata metadata
}

// Parse reads a file. It may be one that nobody has encrypted, so no error quotes it.
func Parse(data []byte) (*File, error) {
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	document, err := oneDocument(data)
	if err != nil {
		return nil, err
	}
	content := *document.Content[0]
	content.Content = nil
	f := &File{Content: &content, Digest: object.Digest(data), document: document}
	for key, value := range Entries(document.Content[0]) {
		if key.Value != metadataKey {
			content.Content = append(content.Content, key, value)
		} else if value.Decode(&f.metadata) != nil {
			return nil, object.Errorf(key.Line, "the entry sops is damaged; restore the file from Git, or encrypt it again")
		}
	}
	if f.metadata.MAC == "" {
		return nil, object.Errorf(0, "this file is not encrypted; run `sops encrypt --in-place` on it, and change its secrets if it was ever committed like this")
	}
	return f, nil
}

func oneDocument(data []byte) (*yaml.Node, error) {
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		line := 0
		if match := errorLine().FindStringSubmatch(err.Error()); match != nil {
			line, _ = strconv.Atoi(match[1])
		}
		return nil, object.Errorf(line, "this is not valid YAML or JSON; restore the file from Git, and change it only with `sops edit`")
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, object.Errorf(0, "this is not a SOPS file with the keys path, namespace and items; write one with `sops edit`")
	}
	if !errors.Is(decoder.Decode(&next), io.EOF) {
		return nil, object.Errorf(next.Line, "a file holds one Variable; move what follows the first document to a file of its own")
	}
	if alias := firstAlias(&document); alias != nil {
		return nil, object.Errorf(alias.Line, "sops writes no YAML aliases, so this file is not encrypted or was edited by hand; write it with `sops edit`")
	}
	return &document, nil
}

func firstAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n
	}
	for _, child := range n.Content {
		if alias := firstAlias(child); alias != nil {
			return alias
		}
	}
	return nil
}

// Entries returns the keys and values of a map, in the file's order.
func Entries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// An Input is a File as the sops program gets it.
type Input struct {
	// YAML is the file with the allowed keys alone. The MAC does not cover the keys.
	YAML []byte
	// Keys counts those, and UsesVault says that one is in Vault.
	Keys      int
	UsesVault bool
	// Refused says why each other key was left out.
	Refused []string
}

// Input leaves out the keys that would send a credential of the caller's to an address that
// the file chose. vaultAddress is the caller's VAULT_ADDR. The metadata is written anew from
// what was checked, so that sops cannot read into it what jobctl did not.
func (f *File) Input(vaultAddress string) (Input, error) {
	var in Input
	allowed := f.metadata
	allowed.keyGroup = in.keep(allowed.keyGroup, vaultAddress)
	allowed.KeyGroups = nil
	for _, group := range f.metadata.KeyGroups {
		allowed.KeyGroups = append(allowed.KeyGroups, in.keep(group, vaultAddress))
	}
	var key, value yaml.Node
	key.SetString(metadataKey)
	if err := value.Encode(allowed); err != nil {
		return in, err
	}
	document, content := *f.document, *f.Content
	content.Content = append(slices.Clone(content.Content), &key, &value)
	document.Content = []*yaml.Node{&content}
	var err error
	in.YAML, err = yaml.Marshal(&document)
	return in, err
}
