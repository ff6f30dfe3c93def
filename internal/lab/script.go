package lab

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// What a crashing task leaves on stderr, and its exit code.
const (
	CrashMessage = "fatal: cannot reach the database"
	CrashCode    = 42
)

// announce tells a [Watcher] of the process. The agent sets the LAB_TASKS and LAB_NODE variables.
const announce = `d="$LAB_TASKS/$NOMAD_NAMESPACE"; [ -d "$d" ] || mkdir -p "$d"; ` +
	`printf '%s\n' $$ "$VERSION" "$NOMAD_JOB_ID" "$NOMAD_GROUP_NAME" "$NOMAD_ALLOC_ID" "$LAB_NODE" "$NOMAD_TASK_NAME" >"$d/$NOMAD_ALLOC_ID.$$"`

// A script is the shell program of a task.
type script struct {
	Task
	// completes says that the task exits by itself, as a hook or a batch task does.
	completes       bool
	startFailsWhile string
	spareFirst      bool
	prelude         string
}

func (s script) String() string {
	// The message is put together when printed, so finding it in a command's
	// output proves that the log was read, not the spec.
	first, rest, _ := strings.Cut(CrashMessage, " ")
	crash := fmt.Sprintf("echo %s %s >&2; exit %d", quote(first), quote(rest), CrashCode)
	crashIf := func(file string) string {
		if file == "" {
			return ""
		}
		return fmt.Sprintf("if [ -e %s ]; then %s; fi", quote(file), crash)
	}

	stop := steps(`kill $! 2>/dev/null`, waitWhile(s.LingerWhile), sleep(s.Linger), "exit 0")
	startFails := crashIf(s.startFailsWhile)
	if s.spareFirst {
		startFails = `[ "$NOMAD_ALLOC_INDEX" = 0 ] || ` + startFails
	}
	start := steps("stop() { "+stop+"; }", "trap stop TERM", announce, `echo "$VERSION started"`, s.prelude, startFails)
	switch {
	case s.Crash:
		return steps(start, crash)
	case s.completes:
		return steps(start, waitWhile(s.RunWhile), sleep(s.RunFor), crashIf(s.CrashWhile))
	case s.CrashWhile != "":
		return steps(start, "while :; do "+crashIf(s.CrashWhile)+"; sleep 0.3 & wait; done")
	}
	return steps(start, "sleep 1000000 & wait")
}

func steps(commands ...string) string {
	return strings.Join(slices.DeleteFunc(commands, func(c string) bool { return c == "" }), "; ")
}

func waitWhile(file string) string {
	if file == "" {
		return ""
	}
	return "while [ -e " + quote(file) + " ]; do sleep 0.2; done"
}

// sleep waits in the background, because a shell runs no trap during a foreground command.
func sleep(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("sleep %g & wait $!", d.Seconds())
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
