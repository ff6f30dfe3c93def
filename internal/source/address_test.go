package source

import (
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

func TestTargetAddress(t *testing.T) {
	for _, tc := range []struct {
		target, configured string
		same               bool
	}{
		{"", "https://a.example", true},
		{"https://A.example:443/", "https://me:hunter2@a.example", true},
		{"http://[::1]", "http://[::1]:80", true},
		{"unix:///run/nomad.sock", "unix:///run/nomad.sock", true},
		{"https://a.example", "http://a.example", false},
		{"https://a.example:4646", "https://a.example", false},
		{"https://a.example/one", "https://a.example/two", false},
		{"https://a.example", "https://a.example:hunter2@b.example", false},
		{"https://a.example", "", false},
	} {
		err := Options{Address: tc.configured}.checkAddress(spec.Target{Name: "prod", Address: tc.target})
		if (err == nil) != tc.same || (err != nil && strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%q and %q: %v", tc.target, tc.configured, err)
		}
	}
}
