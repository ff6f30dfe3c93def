package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// The Nomad versions that jobctl is tested on.
const (
	Latest = "1.11.3"
	Middle = "1.9.7"
	Oldest = "1.6.3"
)

// GiteaVersion is the version of the Git host that [Gitea] provides.
const GiteaVersion = "1.25.5"

// ConsulVersion is the Consul that conda-forge has. Of the tested Nomad versions, only [Oldest] works with it.
const ConsulVersion = "1.7.3"

// Versions lists the tested Nomad versions, newest first.
func Versions() []string { return []string{Latest, Middle, Oldest} }

var (
	errNoConda    = errors.New("neither micromamba nor conda is on PATH")
	versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)
)

// Nomad returns the path of that version of the nomad program. It tries the
// cache, PATH, conda-forge and HashiCorp's releases, in that order.
func Nomad(ctx context.Context, version string) (string, error) {
	return program{"nomad", version}.find(ctx, fromConda, fromHashiCorp)
}

// Gitea returns the path of the gitea program, from the cache, PATH or conda-forge.
func Gitea(ctx context.Context) (string, error) {
	return program{"gitea", GiteaVersion}.find(ctx, fromConda)
}

// ConsulProgram returns the path of the consul program, from the cache, PATH or conda-forge.
func ConsulProgram(ctx context.Context) (string, error) {
	return program{"consul", ConsulVersion}.find(ctx, fromConda)
}

// InstalledVersion returns the version of the nomad on PATH, or "" without one.
func InstalledVersion(ctx context.Context) string {
	_, found := onPath(ctx, "nomad")
	return found
}

type program struct{ name, version string }

func (p program) condaName() string {
	if p.name == "sops" {
		return "go-sops"
	}
	return p.name
}

// An installer puts the program in prefix/bin.
type installer func(ctx context.Context, p program, prefix string) error

func (p program) find(ctx context.Context, installers ...installer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "jobctl", p.name+"-"+p.version)
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}
	unlock, err := lockFile(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()

	// A conda prefix cannot be renamed into place, so a marker tells of an interrupted install.
	cached, partial := filepath.Join(prefix, "bin", p.name), prefix+".partial"
	if exists(cached) && !exists(partial) {
		return cached, nil
	}
	if path, found := onPath(ctx, p.name); found == p.version {
		return path, nil
	}
	if err := os.WriteFile(partial, nil, 0o644); err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "Installing %s %s in %s\n", p.name, p.version, prefix)
	var failures error
	for _, install := range installers {
		if err := os.RemoveAll(prefix); err != nil {
			return "", err
		}
		err := install(ctx, p, prefix)
		if err == nil {
			return cached, os.Remove(partial)
		}
		failures = errors.Join(failures, err)
	}
	return "", fmt.Errorf("cannot get %s %s; put it on PATH or at %s: %w", p.name, p.version, cached, failures)
}

func onPath(ctx context.Context, name string) (path, version string) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", ""
	}
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = append(os.Environ(), noSopsVersionCheck)
	out, _ := cmd.Output()
	return path, string(versionNumber.Find(out))
}

func fromConda(ctx context.Context, p program, prefix string) error {
	for _, name := range []string{"micromamba", "conda"} {
		conda, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		out, err := exec.CommandContext(ctx, conda, "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", p.condaName()+"="+p.version).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", name, err, out)
		}
		return nil
	}
	return errNoConda
}

func fromHashiCorp(ctx context.Context, p program, prefix string) error {
	exact, err := version.NewVersion(p.version)
	if err != nil {
		return err
	}
	bin := filepath.Join(prefix, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	release := releases.ExactVersion{Product: product.Nomad, Version: exact, InstallDir: bin, Timeout: 10 * Patience}
	_, err = release.Install(ctx)
	return err
}

// lockFile waits until no other process or goroutine holds path.
func lockFile(path string) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = f.Close() }
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		unlock()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return unlock, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
