package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Encrypt returns a Variable's JSON as a SOPS file in YAML, for these age recipients. Only the
// values of its items are encrypted. The plaintext passes through a pipe, and never the disk.
func Encrypt(ctx context.Context, plaintext []byte, recipients []string) ([]byte, error) {
	arguments := []string{
		"--config", os.DevNull, "encrypt", "--age", strings.Join(recipients, ","), "--encrypted-regex", "^items$",
		"--input-type", "json", "--output-type", "yaml", "--filename-override", "variable",
	}
	if runtime.GOOS != "windows" {
		arguments = append(arguments, "/dev/stdin")
	}
	cmd := exec.CommandContext(ctx, "sops", arguments...)
	cmd.Env, cmd.Stdin = sopsEnvironment(os.Environ(), false), bytes.NewReader(plaintext)
	encrypted, err := cmd.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		// What sops prints can quote a value.
		return nil, fmt.Errorf("sops ended with exit code %d; check that --encrypt-to is a public key of age (age1…), and use sops 3.9 or later", exit.ExitCode())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run sops: %w; install it", err)
	}
	return encrypted, nil
}
