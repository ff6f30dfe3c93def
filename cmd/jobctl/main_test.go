//go:build unix

package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/jobctl/jobctl/internal/lab"
)

type withLab struct{ m *testing.M }

func (w withLab) Run() int { return lab.Run(w.m) }

func TestMain(m *testing.M) { testscript.Main(withLab{m}, map[string]func(){"jobctl": main}) }

// TestOffline runs the scripts in which NOMAD_ADDR is a closed port.
func TestOffline(t *testing.T) {
	runScripts(t, "offline", func() []string { return []string{"NOMAD_ADDR=http://127.0.0.1:" + strconv.Itoa(lab.FreePort(t))} })
}

// TestCluster gives each script a namespace on a server without clients.
func TestCluster(t *testing.T) {
	lab.SkipIfShort(t)
	runScripts(t, "cluster", func() []string { return lab.SharedWith(t, lab.Options{}).Env() })
}

func runScripts(t *testing.T, dir string, environ func() []string) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir),
		Setup: func(env *testscript.Env) error {
			for _, pair := range environ() {
				name, value, _ := strings.Cut(pair, "=")
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs "exits CODE PROGRAM ARG...", which must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
