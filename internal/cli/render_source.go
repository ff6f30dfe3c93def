package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// writeSources prints the text of each job, and then what templates gave that did not load.
func writeSources(w io.Writer, project *spec.Project, secrets *redact.Redactor) error {
	var texts []string
	for _, s := range project.Specs {
		texts = append(texts, headed(s.File, s.SourceFile, secrets.With(s.Job).WithSecrets(s.Tokens()).Text(s.Source)))
	}
	for _, r := range project.Unloaded {
		// With no job to learn the secrets from, the template's values stand in for one.
		text := secrets.With(&api.Job{Meta: r.Values}).Text(r.Text)
		texts = append(texts, headed(r.File, r.Template, text))
	}
	_, err := io.WriteString(w, strings.Join(texts, "\n"))
	return err
}

// headed puts a comment that says where a jobspec came from above it.
func headed(file, source, text string) string {
	if source != "" && source != file {
		file += ", from " + source
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", printable.Line(file))
	for line := range strings.Lines(text) {
		// Tabs stay, as they may be part of a heredoc.
		parts := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, part := range parts {
			parts[i] = printable.Line(part)
		}
		out.WriteString(strings.Join(parts, "\t") + "\n")
	}
	return out.String()
}
