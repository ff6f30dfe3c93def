package document

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jobctl/jobctl/internal/object"
)

func read(text string) (name string, meta map[string]string, warnings []*object.Error, err error) {
	b, err := Parse([]byte(text))
	if err != nil {
		return "", nil, nil, err
	}
	name, meta = b.String("name"), b.Map("meta")
	b.Bytes("size")
	b.Strings("list")
	warnings, err = b.Finish()
	return name, meta, warnings, err
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	for _, text := range []string{
		"name = \"a\"\nmeta { k = \"1\" }",
		"\"name\" = \"a\"\r\nmeta = {\r\n  \"k\" = 1,\r\n}\r\n",
		"NAME = \"a\", meta = [{ k = true }] /* note */",
		`{"Name": "a", "Meta": {"k": 1}, "List": null}`,
		`{"name": "\u0061", "meta": [{"k": "1"}]}`,
	} {
		name, meta, warnings, err := read(text)
		if name != "a" || !maps.Equal(meta, map[string]string{"k": "1"}) || warnings != nil || err != nil {
			t.Errorf("%q gives %q, %v, %v, %v", text, name, meta, warnings, err)
		}
	}
}

func TestErrorsHaveALineAndQuoteNothing(t *testing.T) {
	for text, want := range map[string]object.Error{
		"\nmeta { key = hunter2 }":                    {Line: 2, Message: "has no quotes"},
		"\nname = \"hunter2\n":                        {Line: 2, Message: "closing quote"},
		"\n\nhunter2\n":                               {Line: 3, Message: "name = value"},
		"\nname = 99999999999999999999":               {Line: 2, Message: "too large"},
		"name = \"a\"\nname = \"hunter2\"":            {Line: 2, Message: "already set on line 1"},
		"\nname = [\"hunter2\"]":                      {Line: 2, Message: "must be a string"},
		"\nlist = \"hunter2\"":                        {Line: 2, Message: "must be a list"},
		"\nmeta = \"hunter2\"":                        {Line: 2, Message: "must be a block"},
		"\nsize = \"hunter2\"":                        {Line: 2, Message: "must be a size"},
		"{\n\"name\": hunter2}":                       {Line: 2, Message: "invalid JSON"},
		"{\n\"name\": \"a\",\n\"size\": \"hunter2\"}": {Line: 3, Message: "must be a size"},
		"\xff\xfen\x00":                               {Message: "UTF-8"},
		"a = 1\r# note\rb = 2\r":                      {Message: "CR alone"},
		"list = " + strings.Repeat("[", 1<<20):        {Message: "limit"},
	} {
		_, _, _, err := read(text)
		got, ok := errors.AsType[*object.Error](err)
		if !ok || got.Line != want.Line || !strings.Contains(got.Message, want.Message) || strings.Contains(got.Message, "hunter2") {
			t.Errorf("%.40q gives %#v, want %#v", text, got, want)
		}
	}
}

func TestAMisspeltSettingWarns(t *testing.T) {
	_, _, warnings, err := read("\nnane = \"a\"")
	if err != nil || len(warnings) != 1 || warnings[0].Line != 2 || !strings.Contains(warnings[0].Message, `did you mean "name"`) {
		t.Errorf("got %v, %v", warnings, err)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a.-${}%\"\\\n\t\x00é\u200b😀 #")))
	rapid.Check(t, func(t *rapid.T) {
		name, meta := text.Draw(t, "name"), rapid.MapOf(text, text).Draw(t, "meta")
		var w Writer
		w.String("name", name)
		w.Map("meta", meta)
		gotName, gotMeta, _, err := read(string(w.Text()))
		if gotName != name || !maps.Equal(gotMeta, meta) || err != nil {
			t.Fatalf("%s\ngives %q, %q, %v", w.Text(), gotName, gotMeta, err)
		}
	})
}
