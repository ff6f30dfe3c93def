// Package job names a job. The packages below it are pure, and about one job: they make
// no request and read no clock.
package job

import (
	"strings"

	"github.com/jobctl/jobctl/internal/text/words"
)

// A Scope is a namespace of a region. An empty region is that of the agent.
type Scope struct{ Region, Namespace string }

// A Key names a job.
type Key struct {
	Region    string `json:"region,omitempty"`
	Namespace string `json:"namespace"`
	ID        string `json:"id"`
}

// Scope returns where the job lives.
func (k Key) Scope() Scope { return Scope{k.Region, k.Namespace} }

// String returns "namespace/id", or the ID alone in the default namespace.
func (k Key) String() string {
	if k.Namespace == "" || k.Namespace == "default" {
		return k.ID
	}
	return k.Namespace + "/" + k.ID
}

// Argument returns the job's name as it is typed into a shell.
func (k Key) Argument() string {
	if strings.HasPrefix(k.String(), "-") {
		return words.ShellWord(k.Namespace + "/" + k.ID)
	}
	return words.ShellWord(k.String())
}

// Command returns a jobctl command for the job, to be shown to a person.
func (k Key) Command(words string) string { return "`jobctl " + words + " " + k.Argument() + "`" }
