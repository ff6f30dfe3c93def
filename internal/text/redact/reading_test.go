package redact

import "testing"

func TestAKnownSecretIsFoundHoweverItIsEscaped(t *testing.T) {
	r := New(nil).WithSecrets(`tom<é"/p w'&+>😀z`)
	for encoder, text := range map[string]string{
		"Python's json.dumps":   `tom<\u00e9\"/p w'&+>\ud83d\ude00z`,
		"JSON within JSON":      `tom\\u003cé\\\"\\/p w'\\u0026+\\u003e😀z`,
		"Python's bytes":        `tom<\xc3\xa9"/p w\'&+>\xf0\x9f\x98\x80z`,
		"Python's quote":        `tom%3C%C3%A9%22/p%20w%27%26%2B%3E%F0%9F%98%80z`,
		"a form, in lower case": `tom%3c%c3%a9%22%2fp+w'%26%2b%3e%f0%9f%98%80z`,
		"Python's shlex":        `tom<é"/p w'"'"'&+>😀z`,
		"a shell's trace":       `tom<é"/p w'\''&+>😀z`,
		"hex":                   `746f6d3cc3a9222f70207727262b3ef09f98807a`,
		"HTML":                  `tom&lt;é&quot;/p w&#x27;&amp;+&gt;😀z`,
	} {
		if got := r.Text(`got \"` + text + `\"`); got != `got \"`+Mask+`\"` {
			t.Errorf("%s: %s", encoder, got)
		}
	}
	if got := New(nil).WithSecrets("tomato-7").Text(`CORP\tomato-7`); got != `CORP\`+Mask {
		t.Errorf("after a backslash: %s", got)
	}
}
