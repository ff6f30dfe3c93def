package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
	"golang.org/x/term"

	"github.com/jobctl/jobctl/internal/lab"
)

// A console is jobctl on a pseudo-terminal, with an emulator that answers no query.
type console struct {
	t        testing.TB
	cmd      *exec.Cmd
	keyboard *os.File
	screen   vt10x.Terminal
	cooked   *term.State
	// drawn gets a value whenever the program writes.
	drawn  chan struct{}
	exited chan struct{}

	mu  sync.Mutex
	raw bytes.Buffer
}

func onTerminal(t testing.TB, jobctl lab.Runner, columns, rows int, args ...string) *console {
	t.Helper()
	keyboard, tty, err := pty.Open()
	lab.Must(t, err)
	c := &console{
		t: t, cmd: jobctl.With("TERM=xterm-256color").Command(args...), keyboard: keyboard,
		screen: vt10x.New(), drawn: make(chan struct{}, 1), exited: make(chan struct{}),
	}
	c.resize(columns, rows)
	c.cooked = c.mode()
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = tty, tty, tty
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	lab.Must(t, c.cmd.Start())
	lab.Must(t, tty.Close())
	go func() {
		defer close(c.exited)
		for in := bufio.NewReader(io.TeeReader(keyboard, c)); c.screen.Parse(in) == nil; {
			select {
			case c.drawn <- struct{}{}:
			default:
			}
		}
		_ = c.cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = c.cmd.Process.Kill()
		<-c.exited
		_ = keyboard.Close()
	})
	return c
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.raw.Write(p)
}

// written returns every byte that the program has sent.
func (c *console) written() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.raw.String()
}

func (c *console) mode() *term.State {
	state, err := term.GetState(int(c.keyboard.Fd()))
	lab.Must(c.t, err)
	return state
}

func (c *console) resize(columns, rows int) {
	c.screen.Resize(columns, rows)
	lab.Must(c.t, pty.Setsize(c.keyboard, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

const (
	enter  = "\r"
	escape = "\x1b"
)

func (c *console) press(keys string) *console {
	_, err := c.keyboard.WriteString(keys)
	lab.Must(c.t, err)
	return c
}

// sees waits until the screen matches every pattern at once.
func (c *console) sees(patterns ...string) *console {
	c.t.Helper()
	lab.Until(c.t, func() error {
		screen := c.screen.String()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				return fmt.Errorf("the screen lacks %q:\n%s", pattern, screen)
			}
		}
		return nil
	})
	return c
}

// ends waits for the exit, and checks its code and that the terminal is as it was.
func (c *console) ends(code int) {
	c.t.Helper()
	lab.Eventually(c.t, "jobctl has exited", func() bool {
		select {
		case <-c.exited:
			return true
		default:
			return false
		}
	})
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("exit code %d, want %d:\n%s", got, code, c.screen)
	}
	if c.screen.Mode()&vt10x.ModeAltScreen != 0 || !c.screen.CursorVisible() || !reflect.DeepEqual(c.mode(), c.cooked) {
		c.t.Errorf("the terminal is not restored: mode %b, cursor %t, settings %v", c.screen.Mode(), c.screen.CursorVisible(), c.mode())
	}
}
