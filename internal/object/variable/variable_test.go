package variable

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/object"
)

const (
	secret     = "plumtree"
	ciphertext = "ENC[AES256_GCM,data:x,type:str]"
	sealed     = "sops: {mac: x}\n"
)

func parse(name, text string) (*object.Object, error) {
	return Parse(object.File{Name: name, Data: []byte(text), Namespace: "shop"})
}

func mustParse(t *testing.T, name, text string) *object.Object {
	t.Helper()
	o, err := parse(name, text)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestBadFilesAreExplainedWithoutTheirValues(t *testing.T) {
	t.Parallel()
	const items = "\nitems { a = \"" + secret + "\" }"
	for _, c := range []struct {
		name, text, says string
		line             int
	}{
		{"a.hcl", "path = \"a\"\nitems {\n a = plumtree\n}", "not valid HCL", 3},
		{"a.hcl", "path = \"a\"\nitems {\n a = \"plumtree\n}", "not valid HCL", 3},
		{"a.hcl", "path = \"a\"\nitems { a = 99999999999999999999 }", "put numbers in quotes", 0},
		{"a.hcl", "path = \"a\"\nitems { a = [\"plumtree\"] }", "only text", 2},
		{"a.hcl", "path = \"a\"\nplumtree = 1", "only path, namespace and items", 2},
		{"a.hcl", "path = \"a\"\nitems = \"plumtree\"", "is a block", 2},
		{"a.hcl", `path = "a"`, "no items", 0},
		{"a.hcl", items, "no path", 0},
		{"a.hcl", `path = " /jobctl/records"` + items, "ledger", 1},
		{"a.hcl", `path = "a/../jobctl/records"` + items, "not valid", 1},
		{"a.hcl", `path = "nomad/other"` + items, "Nomad reserves", 1},
		{"a.hcl", "path = \"a\"\nnamespace = \"*\"" + items, "namespace is not valid", 2},
		{"a.hcl", `path = "a"` + strings.Replace(items, secret, strings.Repeat(secret, 9000), 1), "64 KiB", 0},
		{"a.json", "{\n\"Items\": {\"a\": plumtree}}", "not valid JSON", 2},
		{"a.json", "{\n\n\"Items\": {\"a\": 99999}}", "wrong type", 3},
		{"a.json", `{"path": "a", "sops": {}}`, "*.sops.json", 0},
		{"a.json", "{\"Path\": \"a\", \"Items\": {\"a\": \"plumtree\xe9\"}}", "UTF-8", 0},
		{"a.yaml", "path: a", "*.sops.yaml", 0},
		{"a.sops.yaml", "path: a\nitems: {a: plumtree}", "not encrypted", 0},
		{"a.sops.yaml", "path: a\nitems:\n  a: *plumtree", "not valid YAML", 0},
		{"a.sops.yaml", "path: a\nitems:\n  a: b: plumtree", "not valid YAML", 3},
		{"a.sops.yaml", "path: a\nsops: plumtree", "damaged", 2},
		{"a.sops.yaml", "", "not a SOPS file", 0},
		{"a.sops.yaml", sealed + "---\n" + sealed, "one Variable", 2},
		{"a.sops.yaml", sealed + "path: a\nitems: {a: {b: plumtree}}", "only text", 3},
		{"a.sops.yaml", sealed + "path: a\nitems:\n  a:", "no value", 4},
		{"a.sops.yaml", sealed + "path: a\nPath: b", "twice", 3},
		{"a.sops.yaml", sealed + "password: plumtree", "below items", 2},
		{"a.sops.yaml", sealed + "path: jobctl/a\nitems: {a: b}", "ledger", 2},
	} {
		_, err := parse(c.name, c.text)
		if err == nil {
			t.Errorf("%.80q is accepted", c.text)
			continue
		}
		line := 0
		if at, ok := errors.AsType[*object.Error](err); ok {
			line = at.Line
		}
		leaks := strings.Contains(err.Error(), secret) || strings.Contains(err.Error(), "99999")
		if leaks || line != c.line || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.80q: line %d: %v; want line %d and %q", c.text, line, err, c.line, c.says)
		}
	}
}

func TestNoDamageToAFileQuotesItsValue(t *testing.T) {
	t.Parallel()
	files := map[string][2]string{
		"a.hcl":       {"path = \"a\"\nitems {\n  a = \"", "\"\n}\n"},
		"a.json":      {`{"Path": "a", "Items": {"a": "`, `"}}`},
		"a.sops.yaml": {"path: a\nitems:\n  a: \"", "\"\n"},
	}
	damage := rapid.StringMatching(`["'{}\[\]\\*&!$<,#\n ]{0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		for name, around := range files {
			before := around[0][:len(around[0])-rapid.IntRange(0, 1).Draw(t, "quote")]
			_, err := parse(name, before+damage.Draw(t, "before")+secret+damage.Draw(t, "after")+around[1])
			if err != nil && strings.Contains(err.Error(), secret) {
				t.Fatal(err)
			}
		}
	})
}

func TestAFileInTheClearHasNoHashAndPrintsNoValue(t *testing.T) {
	t.Parallel()
	o := mustParse(t, "A.HCL", "path = \"/a/b/\"\r\nitems {\r\n a = <<EOT\r\nplumtree\r\nEOT\r\n b = true\r\n}\r\n")
	if o.Key != (object.Key{Kind: object.Variable, Namespace: "shop", Name: "a/b"}) || o.Hash != "" || len(o.Warnings) != 1 {
		t.Errorf("got %+v", o)
	}
	if !maps.Equal(Items(o), map[string]string{"a": secret + "\n", "b": "1"}) {
		t.Errorf("the items are %q", Items(o))
	}
	encoded, _ := json.Marshal(o)
	if printed := fmt.Sprintf("%v %+v %#v %s %v", o, *o, *o, encoded, Compare(o, nil)); strings.Contains(printed, secret) {
		t.Errorf("it prints as %s", printed)
	}
}

func TestAnEncryptedFileTellsWhatItCan(t *testing.T) {
	t.Parallel()
	items := "\nitems: {kept: '" + ciphertext + "', added: '" + ciphertext + "'}\n" + sealed
	for head, want := range map[string][2]string{
		"path: a":                           {"shop", "a"},
		"path: a\nnamespace: ops":           {"ops", "a"},
		"path: " + ciphertext:               {"shop", ""},
		"path: a\nnamespace: " + ciphertext: {"", ""},
	} {
		o := mustParse(t, "a.sops.yaml", head+items)
		if got := [2]string{o.Namespace, o.Name}; got != want || Items(o) != nil {
			t.Errorf("%q is %q, want %q", head, got, want)
		}
		if crlf := mustParse(t, "A.SOPS.YML", strings.ReplaceAll(head+items, "\n", "\r\n")); crlf.Hash != o.Hash {
			t.Errorf("%q: CRLF changes the hash", head)
		}
		d := Compare(o, &object.Live{Body: NewBody(map[string]string{"kept": secret, "removed": secret})})
		if got := fmt.Sprint(d.Changes); !d.Unknown || got != "[{items.added  (hidden) true} {items.removed (hidden)  true}]" {
			t.Errorf("%q differs by %s", head, got)
		}
	}
}

func TestTheSameFileInAnotherNamespaceHasAnotherHash(t *testing.T) {
	t.Parallel()
	text := "path: " + ciphertext + "\nitems: {a: b}\n" + sealed
	other, err := Parse(object.File{Name: "a.sops.yaml", Data: []byte(text), Namespace: "ops"})
	if err != nil || other.Hash == mustParse(t, "a.sops.yaml", text).Hash {
		t.Errorf("got %v, %v", other, err)
	}
}
