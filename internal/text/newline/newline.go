// Package newline checks how the lines of a file end.
package newline

import (
	"bytes"
	"errors"
)

// Check refuses a file whose lines end in CR alone. To HCL it is one line, so a
// comment would hide all that follows it.
func Check(src []byte) error {
	loneCR := bytes.Count(src, []byte("\r")) > bytes.Count(src, []byte("\r\n"))
	if loneCR && bytes.IndexByte(bytes.TrimSpace(src), '\n') < 0 {
		return errors.New("the file's lines end in CR alone; save it with LF or CRLF line endings")
	}
	return nil
}
