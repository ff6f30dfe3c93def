package report

import (
	"fmt"
	"os"
	"strings"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/text/printable"
)

// GitHub describes the GitHub Actions step that jobctl runs in.
type GitHub struct {
	// Summary is the file of the step's summary, or "" for none.
	Summary string
}

var (
	annotationMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// annotation returns the workflow command that shows a problem beside its line.
func annotation(level string, p diff.Problem) string {
	properties := "title=" + annotationProperty.Replace(printable.Line(strings.TrimSpace("jobctl "+p.Job)))
	if p.File != "" {
		properties += ",file=" + annotationProperty.Replace(printable.Line(p.File))
		if p.Line > 0 {
			properties += fmt.Sprintf(",line=%d", p.Line)
		}
	}
	return "::" + level + " " + properties + "::" + annotationMessage.Replace(printable.Text(p.Message)) + "\n"
}

func (g *GitHub) summarize(d document) error {
	file, err := os.OpenFile(g.Summary, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(d.String() + "\n"); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}
