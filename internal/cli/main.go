package cli

import (
	"context"
	"errors"
	"io"
	"log"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cli/noquery"
	"github.com/jobctl/jobctl/internal/report"
)

func init() { noquery.Restore() }

// Main runs one command and returns its exit code.
func Main(args []string, streams Streams) int {
	ctx, stop := interruptible(context.Background())
	defer stop()

	// net/http logs a 429 on an idle connection there, past the redaction and into the monitor's screen.
	log.SetOutput(io.Discard)

	t := &terminal{Streams: streams}
	root := newRoot(t)
	root.SetArgs(doubleDashes(root, args))
	err := root.ExecuteContext(ctx)
	if _, reported := errors.AsType[exitCode](err); err != nil && !reported {
		t.printer(report.Text).Problems([]diff.Problem{problemOf(err)}, nil)
	}
	return int(codeOf(err))
}
