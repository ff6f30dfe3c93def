package contain

import (
	"regexp"
	"testing"
)

func last(list []error) error { return list[len(list)-1] }

func TestAPanicKeepsItsCauseAndItsStack(t *testing.T) {
	err := Call(func() error { return last(nil) })
	want := regexp.MustCompile(`^a fault in jobctl: .*index out of range.*stack: contain\.last \(contain_test\.go:\d+\), contain\.TestAPanic.*$`)
	if err == nil || !want.MatchString(err.Error()) {
		t.Errorf("got %v, want %v", err, want)
	}
}
