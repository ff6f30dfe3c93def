package lab

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
)

// What a crashing task leaves on stderr, and its exit code.
const (
	CrashMessage = "fatal: cannot reach the database"
	CrashCode    = 42
)

// announce tells a [Watcher] of the process. The agent sets the LAB_TASKS and LAB_NODE variables.
const announce = `d="$LAB_TASKS/$NOMAD_NAMESPACE"; [ -d "$d" ] || mkdir -p "$d"; ` +
	`printf '%s\n' $$ "$VERSION" "$NOMAD_JOB_ID" "$NOMAD_GROUP_NAME" "$NOMAD_ALLOC_ID" "$LAB_NODE" >"$d/$NOMAD_ALLOC_ID.$$"`

func (j Job) tasks() []*api.Task {
	task := j.task("app", j.script())
	task.Env = map[string]string{"VERSION": j.Version}
	maps.Copy(task.Env, j.Env)
	if j.Linger > 0 || j.LingerWhile != "" {
		task.KillTimeout = new(j.Linger + Patience)
	}
	if j.PendingWhile == "" {
		return []*api.Task{task}
	}
	prestart := j.task("prepare", waitWhile(j.PendingWhile))
	prestart.Lifecycle = &api.TaskLifecycle{Hook: api.TaskLifecycleHookPrestart}
	return []*api.Task{task, prestart}
}

func (j Job) task(name, script string) *api.Task {
	return &api.Task{
		Name:       name,
		Driver:     "raw_exec",
		Config:     map[string]any{"command": "/bin/sh", "args": []any{"-c", script}},
		KillSignal: "SIGTERM",
		Resources:  &api.Resources{CPU: new(10), MemoryMB: new(cmp.Or(j.MemoryMB, 16))},
		LogConfig:  &api.LogConfig{MaxFiles: new(1), MaxFileSizeMB: new(1)},
	}
}

func (j Job) script() string {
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

	stop := steps(`kill $! 2>/dev/null`, waitWhile(j.LingerWhile), sleep(j.Linger), "exit 0")
	startFails := crashIf(j.StartFailsWhile)
	if j.SpareFirst {
		startFails = `[ "$NOMAD_ALLOC_INDEX" = 0 ] || ` + startFails
	}
	start := steps("stop() { "+stop+"; }", "trap stop TERM", announce, `echo "$VERSION started"`, startFails)
	switch {
	case j.Crash:
		return steps(start, crash)
	case j.isBatch():
		return steps(start, waitWhile(j.RunWhile), sleep(j.RunFor), crashIf(j.CrashWhile))
	case j.CrashWhile != "":
		return steps(start, "while :; do "+crashIf(j.CrashWhile)+"; sleep 0.3 & wait; done")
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

// A Flag is a file that steers running tasks: give its Path to a [Job]'s
// CrashWhile, LingerWhile or the like.
type Flag struct {
	Path string
	t    testing.TB
}

// NewFlag returns a flag that is not set.
func NewFlag(t testing.TB) Flag { return Flag{filepath.Join(t.TempDir(), "flag"), t} }

// Set creates the file.
func (f Flag) Set() Flag {
	f.t.Helper()
	Must(f.t, os.WriteFile(f.Path, nil, 0o644))
	return f
}

// Clear removes the file.
func (f Flag) Clear() {
	f.t.Helper()
	Must(f.t, os.RemoveAll(f.Path))
}
