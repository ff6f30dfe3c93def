package spec

import "fmt"

// Error is a fault in one file, or a warning about it. It never shows a value that
// came from a flag, the environment or a variable file.
type Error struct {
	File    string
	Line    int // from 1; 0 if no one line is at fault
	Message string
	Excerpt string // the source line and a marker under it; may be empty
	Job     string // the job's ID, where it can be told
}

// Error returns "file:line: message", without the parts that are unknown.
func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}
