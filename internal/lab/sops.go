package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The versions of the programs that encrypt Variables in the tests.
const (
	SopsVersion = "3.13.1"
	AgeVersion  = "1.3.1"
)

// Otherwise `sops --version` asks GitHub for news.
const noSopsVersionCheck = "SOPS_DISABLE_VERSION_CHECK=true"

var (
	ageSecret    = regexp.MustCompile(`AGE-SECRET-KEY-\w+`)
	ageRecipient = regexp.MustCompile(`age1\w+`)
)

// SopsProgram returns the path of the sops program, from the cache, PATH or conda-forge.
func SopsProgram(ctx context.Context) (string, error) {
	return program{"sops", SopsVersion}.find(ctx, fromConda)
}

// AgeKeygen returns the path of the age-keygen program, from the cache, PATH or conda-forge.
func AgeKeygen(ctx context.Context) (string, error) {
	age, err := program{"age", AgeVersion}.find(ctx, fromConda)
	return filepath.Join(filepath.Dir(age), "age-keygen"), err
}

// A SopsKey is an age key, and the sops program that uses it.
type SopsKey struct {
	Program string
	// Secret decrypts what is encrypted for Recipient.
	Secret, Recipient string
}

// NewSopsKey makes a key for one test.
func NewSopsKey(t testing.TB) SopsKey {
	t.Helper()
	SkipIfShort(t)
	key, err := MakeSopsKey(t.Context())
	Must(t, err)
	return key
}

// MakeSopsKey is [NewSopsKey] outside a test.
func MakeSopsKey(ctx context.Context) (SopsKey, error) {
	sops, err := SopsProgram(ctx)
	if err != nil {
		return SopsKey{}, err
	}
	keygen, err := AgeKeygen(ctx)
	if err != nil {
		return SopsKey{}, err
	}
	out, err := exec.CommandContext(ctx, keygen).Output()
	if err != nil {
		return SopsKey{}, fmt.Errorf("age-keygen: %w", err)
	}
	return SopsKey{Program: sops, Secret: string(ageSecret.Find(out)), Recipient: string(ageRecipient.Find(out))}, nil
}

// Path returns PATH=… for a [Runner] that has sops and no key.
func (k SopsKey) Path() string {
	return "PATH=" + filepath.Dir(k.Program) + string(os.PathListSeparator) + os.Getenv("PATH")
}

// Env returns the variables for a [Runner] that has sops and the key.
func (k SopsKey) Env() []string {
	return []string{k.Path(), "SOPS_AGE_KEY=" + k.Secret, noSopsVersionCheck}
}

// Encrypt returns text as sops encrypts a file of that name, which tells YAML from JSON.
// The flags are those of `sops encrypt`, such as --encrypted-regex.
func (k SopsKey) Encrypt(t testing.TB, name, text string, flags ...string) string {
	t.Helper()
	encrypted, err := k.Seal(t.Context(), name, text, flags...)
	Must(t, err)
	return encrypted
}

// Seal is [SopsKey.Encrypt] outside a test.
func (k SopsKey) Seal(ctx context.Context, name, text string, flags ...string) (string, error) {
	args := append([]string{"--config", os.DevNull, "encrypt", "--age", k.Recipient, "--filename-override", name}, flags...)
	cmd := exec.CommandContext(ctx, k.Program, args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{noSopsVersionCheck}, strings.NewReader(text), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("sops encrypt %s: %w\n%s", name, err, &stderr)
	}
	return string(out), nil
}

// A CountedSops is the sops program behind a script that counts its runs.
type CountedSops struct {
	// Env is [SopsKey.Env] with that script first on PATH.
	Env []string
	log string
}

// Counted writes the script into a new folder of dir.
func (k SopsKey) Counted(dir string) (CountedSops, error) {
	bin, err := os.MkdirTemp(dir, "sops")
	if err != nil {
		return CountedSops{}, err
	}
	counted := k
	counted.Program = filepath.Join(bin, "sops")
	c := CountedSops{Env: counted.Env(), log: filepath.Join(bin, "runs")}
	return c, os.WriteFile(counted.Program, fmt.Appendf(nil, "#!/bin/sh\necho >>%q\nexec %q \"$@\"\n", c.log, k.Program), 0o755)
}

// Runs returns how often sops has been run.
func (c CountedSops) Runs() int {
	lines, _ := os.ReadFile(c.log)
	return len(lines)
}
