package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/report"
)

// Streams are a command's input, results, and progress and errors.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// A terminal is the streams, and the flags that every command has for them.
type terminal struct {
	Streams
	noColor, forceColor, verbose bool
	// asked says that a question has been put before.
	asked bool
	// hints is set when a command starts, and again when it has loaded its project.
	hints *hints
}

func (t *terminal) register(flags *pflag.FlagSet) {
	flags.BoolVar(&t.noColor, "no-color", false, "no colour (also NO_COLOR, NOMAD_CLI_NO_COLOR)")
	flags.BoolVar(&t.forceColor, "force-color", false, "colour without a terminal (also NOMAD_CLI_FORCE_COLOR)")
	flags.BoolVarP(&t.verbose, "verbose", "v", false, "also list unchanged jobs and files that were skipped")
}

// isTerminal reports whether a stream, for reading or writing, is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// fancy reports whether w may get colour and cursor movement.
func (t *terminal) fancy(w io.Writer) bool {
	return !t.colorless() && isTerminal(w) && os.Getenv("TERM") != "dumb"
}

func (t *terminal) colorless() bool {
	return t.noColor || os.Getenv("NO_COLOR") != "" || os.Getenv("NOMAD_CLI_NO_COLOR") != ""
}

func (t *terminal) stream(w io.Writer) report.Stream {
	forced := !t.colorless() && (t.forceColor || os.Getenv("NOMAD_CLI_FORCE_COLOR") != "")
	return report.Stream{Writer: w, Color: forced || t.fancy(w)}
}

func (t *terminal) printer(format report.Format) *report.Printer {
	p := &report.Printer{Out: t.stream(t.Out), Err: t.stream(t.Err), Format: format, Verbose: t.verbose}
	p.Hint = func(message string) string { return t.hints.complete(message) }
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		p.GitHub = &report.GitHub{Summary: os.Getenv("GITHUB_STEP_SUMMARY")}
	}
	return p
}

func (t *terminal) warn(problems ...diff.Problem) { t.printer(report.Text).Problems(nil, problems) }

// confirm asks a question whose default is no.
func (t *terminal) confirm(ctx context.Context, question string) (bool, error) {
	answers := t.readLine()
	if t.asked {
		answers = t.skipTypedAhead(answers)
	}
	t.asked = true
	fmt.Fprint(t.Err, "\n"+question+" [y/N] ")
	select {
	case <-ctx.Done():
		fmt.Fprintln(t.Err)
		return false, context.Cause(ctx)
	case answer := <-answers:
		answer = strings.ToLower(strings.TrimSpace(answer))
		return answer == "y" || answer == "yes", nil
	}
}

// readLine delivers the next line of input, or "" at its end.
func (t *terminal) readLine() <-chan string {
	lines := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(t.In).ReadString('\n')
		lines <- line
	}()
	return lines
}

// skipTypedAhead drops the lines that wait to be read, which were typed for an earlier question.
func (t *terminal) skipTypedAhead(next <-chan string) <-chan string {
	const waiting = 200 * time.Millisecond
	for {
		select {
		case line := <-next:
			if line == "" {
				return t.readLine()
			}
			next = t.readLine()
		case <-time.After(waiting):
			return next
		}
	}
}
