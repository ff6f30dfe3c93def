package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/object/sops"
)

// sopsTimeout leaves a person the time to type a passphrase or touch a hardware key.
const sopsTimeout = 2 * time.Minute

// sops gets these variables of the caller's and no others, so no token of Nomad, Consul, Git
// or a CI system. Names are in upper case here, and match in any case.
var (
	sopsVariables = []string{
		"PATH", "HOME", "USER", "LOGNAME", "LANG", "TERM", "TZ", "TMPDIR",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"GNUPGHOME", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
		"SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PATHEXT", "TEMP", "TMP",
	}
	sopsPrefixes = []string{
		"SOPS_", "AGE_", "GPG_", "XDG_", "LC_",
		"AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_", "AZURE_", "IDENTITY_", "MSI_", "HUAWEICLOUD_",
	}
)

// runSops returns a file's plaintext as JSON. Both pass through pipes, and never the disk.
func runSops(ctx context.Context, file *sops.File) ([]byte, error) {
	in, err := file.Input(os.Getenv("VAULT_ADDR"))
	if err != nil {
		return nil, err
	}
	if in.Keys == 0 {
		return nil, errors.New(strings.Join(append([]string{"the file has no key that sops may try"}, in.Refused...), "; "))
	}
	program, err := exec.LookPath("sops")
	if err != nil {
		return nil, errors.New("the program sops is not on PATH; install it")
	}
	limited, cancel := context.WithTimeout(ctx, sopsTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, program, sopsArguments()...)
	cmd.Env, cmd.Stdin, cmd.WaitDelay = sopsEnvironment(os.Environ(), in.UsesVault), bytes.NewReader(in.YAML), time.Second
	plaintext, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return plaintext, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, fmt.Errorf("sops gave no answer in %s; check that its key service can be reached", sopsTimeout)
	case exited:
		return nil, explainSops(exit.ExitCode(), in.Refused)
	}
	return nil, fmt.Errorf("cannot run sops: %w", err)
}

func sopsArguments() []string {
	// Without --config, sops looks for a .sops.yaml in the repository.
	arguments := []string{"--config", os.DevNull, "decrypt", "--input-type", "yaml", "--output-type", "json"}
	if runtime.GOOS == "windows" {
		return arguments
	}
	// Before 3.10, sops needs a file's name.
	return append(arguments, "/dev/stdin")
}

func sopsEnvironment(callers []string, usesVault bool) []string {
	var env []string
	for _, variable := range callers {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if slices.Contains(sopsVariables, name) || slices.ContainsFunc(sopsPrefixes, starts) || (usesVault && starts("VAULT_")) {
			env = append(env, variable)
		}
	}
	return append(env, "SOPS_DISABLE_VERSION_CHECK=true")
}

// explainSops goes by the exit code alone, since what sops prints can quote a value or a key.
func explainSops(code int, refused []string) error {
	const (
		badMAC, badValue     = 24, 25
		wrongMAC, missingMAC = 51, 52
		noKey                = 128
	)
	switch code {
	case noKey:
		const advice = "sops has no key for it; give it one, such as SOPS_AGE_KEY_FILE (`sops decrypt` lists those that it tried)"
		return errors.New(strings.Join(append([]string{advice}, refused...), "; "))
	case badMAC, badValue, wrongMAC, missingMAC:
		return errors.New("it fails its integrity check (MAC), so it was changed or merged without sops; restore it from Git, and change it with `sops edit`")
	}
	return fmt.Errorf("sops ended with exit code %d; run `sops decrypt` on the file to see why, and use sops 3.9 or later", code)
}
