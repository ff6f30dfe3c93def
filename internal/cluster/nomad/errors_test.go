package nomad

import (
	"errors"
	"slices"
	"testing"
)

// kindOf returns the kind that callers would act on; nil is a plain refusal.
func kindOf(err error) error {
	for _, kind := range []error{ErrNotFound, ErrForbidden, ErrConflict, ErrConnection, ErrUnavailable, errServer} {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return nil
}

func TestKindsOfAnswer(t *testing.T) {
	const invalidGroup = "1 error occurred:\n\t* Task group "
	for name, tc := range map[string]struct {
		status int
		body   string
		want   error
	}{
		"no such job":             {404, "job not found", ErrNotFound},
		"no permission":           {403, "Permission denied", ErrForbidden},
		"a proxy's login":         {401, "Unauthorized", ErrForbidden},
		"a forwarded bad token":   {500, "rpc error: ACL token not found", ErrForbidden},
		"plain HTTP to TLS":       {400, "Client sent an HTTP request to an HTTPS server.", ErrConnection},
		"another index":           {500, "Enforcing job modify index 7: job exists with conflicting job modify index: 9", ErrConflict},
		"an ended deployment":     {500, "rpc error: can't fail terminal deployment", ErrConflict},
		"unhealthy canaries":      {500, invalidGroup + "\"web\" has 0/1 healthy allocations\n\n", ErrConflict},
		"an election":             {500, "No cluster leader", ErrUnavailable},
		"a leader that died":      {500, "rpc error: EOF", ErrUnavailable},
		"too many connections":    {429, "Your IP is issuing too many concurrent connections", ErrUnavailable},
		"a gateway":               {502, "<html>Bad Gateway</html>", ErrUnavailable},
		"an unknown trouble":      {500, "Internal Server Error", errServer},
		"an unknown region":       {500, "No path to region", nil},
		"a bad request":           {400, "Job must be specified", nil},
		"a group named keyring":   {500, invalidGroup + "keyring validation failed: 1 error occurred:\n\t* Missing tasks", nil},
		"a job that quotes words": {500, invalidGroup + "a validation failed: bad meta \"Permission denied, is not active\"", nil},
	} {
		t.Run(name, func(t *testing.T) {
			err := explainResponse("trying", tc.status, tc.body)
			if got := kindOf(err); !errors.Is(got, tc.want) {
				t.Errorf("%q is of kind %v, want %v", err, got, tc.want)
			}
			undecided := slices.Contains([]error{ErrUnavailable, ErrConflict}, tc.want)
			if Refused(err) == undecided {
				t.Errorf("Refused(%q) = %t", err, Refused(err))
			}
		})
	}
}

func TestNestedListsReadAsOneLine(t *testing.T) {
	const body = "rpc error: 2 errors occurred:\n\t* Missing job datacenters\n\t* Task group a validation failed: 1 error occurred:\n\t* Missing tasks\n\n"
	const want = "Nomad refuses the job: Missing job datacenters; Task group a validation failed: Missing tasks"
	if got := explainResponse("Nomad refuses the job", 500, body).Error(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string][]string{
		"": nil,
		"1 warning:\n\n* Group \"a\" has warnings: 1 error occurred:\n\t* Update max parallel count is greater than task group count (2 > 1).\n\n": {
			`Group "a" has warnings: Update max parallel count is greater than task group count (2 > 1).`,
		},
		"2 warnings:\n\n* cron \"* * * * *\" is deprecated\n* second": {`cron "* * * * *" is deprecated`, "second"},
	} {
		if got := Warnings(text); !slices.Equal(got, want) {
			t.Errorf("Warnings(%q) = %q, want %q", text, got, want)
		}
	}
}
