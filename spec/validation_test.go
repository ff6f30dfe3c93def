package spec_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jobctl/jobctl/spec"
)

// Nomad 1.11 asks for a whole sentence, and a file that is written for 2.0 need not have one.
func TestAnErrorMessageNeedNotBeASentence(t *testing.T) {
	text := `variable "n" {
  default = 1
  validation {
    condition     = var.n > 0
    error_message = "n must be positive"
  }
}
job "web" {}`
	files := fstest.MapFS{"web.nomad.hcl": {Data: []byte(text)}}
	if p, err := spec.Load(files, spec.Options{}); err != nil || len(p.Specs) != 1 {
		t.Fatalf("it does not load: %v, %v", err, p)
	}
	p, err := spec.Load(files, spec.Options{Vars: []string{"n=0"}})
	if err != nil || len(p.Errors) != 1 || !strings.Contains(p.Errors[0].Message, "n must be positive") {
		t.Errorf("got %v, %v", err, p)
	}
}
