package object

import "fmt"

// A Parser reads the one object in a file. Its error is an *Error if it knows the line. No
// error quotes a secret.
type Parser func(File) (*Object, error)

// A File is a file that the manage block lists, and what the project adds to it.
type File struct {
	// Name is the path in the repository, and Data the contents without a byte order mark.
	Name string
	Data []byte
	// Namespace is for an object that names none. It is never "".
	Namespace string
	// Policies holds the policy blocks of jobctl.hcl, by name.
	Policies map[string]PolicyFlags
}

// PolicyFlags are what `nomad acl policy apply` takes as flags.
type PolicyFlags struct {
	Description string
	Workload    Workload
}

// An Error is a fault in an object's file. Line is 0 if it is not known.
type Error struct {
	Line    int
	Message string
}

// Errorf returns an Error at a line.
func Errorf(line int, format string, args ...any) *Error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }
