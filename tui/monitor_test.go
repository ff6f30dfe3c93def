//go:build unix

package tui_test

import (
	"bufio"
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hashicorp/nomad/api"
	"golang.org/x/term"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/tui"
)

func TestTerminalIsRestoredAfterAPanic(t *testing.T) {
	keyboard, tty, err := pty.Open()
	lab.Must(t, err)
	defer keyboard.Close()
	written := make(chan []byte)
	go func() {
		all, _ := bufio.NewReader(keyboard).ReadBytes(0)
		written <- all
	}()
	before, err := term.GetState(int(tty.Fd()))
	lab.Must(t, err)
	client, err := api.NewClient(&api.Config{Address: fmt.Sprint("http://127.0.0.1:", lab.FreePort(t))})
	lab.Must(t, err)

	reload := func(context.Context) (diff.Source, error) { panic("on purpose") }
	if err := tui.Run(t.Context(), client, tui.Options{Input: tty, Output: tty, Reload: reload, ReloadEvery: time.Millisecond}); err == nil {
		t.Error("Run reports no error")
	}
	after, err := term.GetState(int(tty.Fd()))
	lab.Must(t, err)
	// After a panic Bubble Tea does not wait for its reader, so closing the terminal would race with that.
	_, err = tty.Write([]byte{0})
	lab.Must(t, err)
	const leaveScreen = "\x1b[?1049l"
	if all := string(<-written); !reflect.DeepEqual(before, after) || !strings.Contains(all, leaveScreen) {
		t.Errorf("the settings went from %v to %v, and it wrote %q", before, after, all)
	}
}
