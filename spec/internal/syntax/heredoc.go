package syntax

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

var (
	spacedHeredoc = pattern.Lazy(`=\s*<<-?[\w-]+[ \t]`)
	crlfHeredoc   = pattern.Lazy(`<<-?[\w-]+\r\n`)
)

// WarnOfCRLF points out a heredoc whose text depends on how Git checked the file out.
func WarnOfCRLF(name string, src []byte) hcl.Diagnostics {
	if bytes.IndexByte(src, '\r') < 0 {
		return nil
	}
	m := crlfHeredoc().FindIndex(src)
	if m == nil {
		return nil
	}
	return Warnf(At(name, src, m[0]), "Nomad keeps the CRLF line endings of this heredoc, so a checkout with LF gives another job; save the file with LF, and set eol=lf for it in .gitattributes")
}
