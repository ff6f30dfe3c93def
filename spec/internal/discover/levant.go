package discover

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// templateSuffixes are the endings that Levant templates have beside those of jobspecs.
var templateSuffixes = [...]string{".tpl", ".tmpl", ".levant", ".template", ".gotmpl"}

func namedAsTemplate(name string) bool {
	return slices.ContainsFunc(templateSuffixes[:], func(suffix string) bool { return hasSuffixFold(name, suffix) })
}

// Covers reports whether a pattern matches the file or a folder above it.
func Covers(patterns []string, name string) bool {
	for ; !matches(patterns, name); name = path.Dir(name) {
		if name == "." {
			return false
		}
	}
	return true
}

// namedAsLevant reports whether a file that is not named like a jobspec may be a
// template. A pattern for a whole folder does not bring in its notes and backups.
func (w *walker) namedAsLevant(name string) bool {
	rel := w.relative(name)
	if namedAsTemplate(name) {
		return Covers(w.Levant, rel) && !w.inPack(name)
	}
	return slices.ContainsFunc(w.Levant, func(pattern string) bool {
		return !strings.HasSuffix(pattern, "*") && matches([]string{pattern}, rel)
	})
}

// inPack reports whether a file is one of a Nomad Pack's templates.
func (w *walker) inPack(name string) bool {
	at := strings.LastIndex("/"+name, "/templates/")
	if at < 0 {
		return false
	}
	_, _, err := w.tree.Resolve(".", name[:at]+"metadata.hcl")
	return err == nil
}

var jobAfterTag = pattern.Lazy(`\]\][ \t]*job[ \t]+["\[]`)

// IsLevantJob reports whether a file has tags and is meant as a job, unlike a
// configuration file that lies beside the templates.
func IsLevantJob(name string, src []byte) bool {
	return bytes.Contains(src, []byte("[[")) && (MayBeJob(name, src) || jobAfterTag().Match(src))
}
