package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// A sample is a sound job with more HCL in its job, group and task blocks.
type sample struct{ job, group, task string }

func (s sample) hcl() string {
	text := fmt.Sprintf(`job "web" {
  %s
  group "app" {
    %s
    task "main" {
      driver = "raw_exec"
      %s
    }
  }
}`, s.job, s.group, s.task)
	return strings.NewReplacer("; ", "\n", "{ ", "{\n", " }", "\n}").Replace(text)
}

func refusals(job *api.Job) (messages []string) {
	for _, p := range Job(job) {
		if !p.Accepted {
			messages = append(messages, p.String())
		}
	}
	return messages
}

// verdict returns why the cluster's server refuses a job, or "".
func verdict(t *testing.T, c *lab.Cluster, job *api.Job) string {
	t.Helper()
	response, _, err := c.API.Jobs().Validate(job, nil)
	if err != nil {
		// Some mistakes fail the request itself, which only the server's own answer may count for.
		if !strings.Contains(err.Error(), "response code") {
			t.Fatal(err)
		}
		return err.Error()
	}
	return response.Error
}
