package redact

import "testing"

func TestValuesOfVariablesAreHiddenAlsoWhenSecretsAreShown(t *testing.T) {
	t.Parallel()
	var values Values
	hiding, showing := New(nil).WithValues(&values).With(), (*Redactor)(nil).WithValues(&values).With()
	values.Add("plum & \"pear\"", "first-line\nsecond-line\n", "4711", "80", "true")
	for text, want := range map[string]string{
		`got plum & "pear"!`:        "got (redacted)!",
		`q=plum+%26+%22pear%22`:     "q=(redacted)",
		`"plum & \"pear\""`:         `"(redacted)"`,
		"xsecond-line\nfirst-line":  "x(redacted)\n(redacted)",
		"pin 4711, alloc a4711f":    "pin (redacted), alloc a4711f",
		"port 80 is open, and true": "port 80 is open, and true",
	} {
		if a, b := hiding.Text(text), showing.Text(text); a != want || b != want {
			t.Errorf("%q becomes %q and %q, want %q", text, a, b, want)
		}
	}
	if text := "password=hunter22"; showing.Text(text) != text || hiding.Text(text) == text || showing.Secret("password") {
		t.Errorf("other secrets become %q and %q", showing.Text(text), hiding.Text(text))
	}
}
