package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
)

// sourceFlags say where the files are, and which values their variables get.
type sourceFlags struct {
	git          git.Options
	gitTokenFile string

	target                    string
	vars, varFiles, allowRead []string
	allowEnv                  []string
	// jobs and paths narrow a run. paths are as the user typed them.
	jobs, paths []string
	// isolated judges each file alone, as the nomad CLI does.
	isolated bool
}

func (s *sourceFlags) register(cmd *cobra.Command) {
	addFlags(cmd, sourceHeading, func(f *pflag.FlagSet) {
		f.StringVarP(&s.git.Dir, "directory", "C", "", "read the project in `DIR`, not the current folder")
		f.StringVar(&s.target, "target", "", "`NAME` of a target in jobctl.hcl (JOBCTL_TARGET)")
		f.StringArrayVar(&s.vars, "var", nil, "set a variable as `NAME=VALUE`; repeatable")
		f.StringArrayVar(&s.varFiles, "var-file", nil, "read variables from `FILE`; repeatable")
		f.StringArrayVar(&s.allowRead, "allow-read", nil, "let file functions also read in `DIR`; repeatable")
		f.StringArrayVar(&s.allowEnv, "allow-env", nil, "let templates read environment variable `NAME`; repeatable")
	})
	addFlags(cmd, gitHeading, func(f *pflag.FlagSet) {
		f.StringVar(&s.git.Ref, "ref", "", "read `REF`, a branch, tag or commit, not the working tree")
		f.StringVar(&s.git.Repo, "repo", "", "fetch from `URL`: HTTPS, SSH or a local path")
		f.StringVar(&s.git.Path, "path", "", "the project's `DIR` in the repository")
		f.StringVar(&s.gitTokenFile, "git-token-file", "", "`FILE` with the token for HTTPS (or JOBCTL_GIT_TOKEN)")
		f.StringVar(&s.git.Username, "git-username", "", "`NAME` that goes with the token, or the SSH user")
		f.StringVar(&s.git.SSHKey, "ssh-key", "", "private key `FILE` (JOBCTL_SSH_PASSPHRASE); default: the SSH agent")
		f.StringVar(&s.git.KnownHosts, "known-hosts", "", "`FILE` of trusted SSH host keys; default: OpenSSH's")
		f.StringVar(&s.git.CacheDir, "cache-dir", "", "`DIR` for what was fetched; default: the user's cache")
	})
	for _, name := range []string{"directory", "allow-read", "cache-dir"} {
		cobra.CheckErr(cmd.MarkFlagDirname(name))
	}
}

// registerNarrowing adds --job, for commands that do not name their jobs.
func (s *sourceFlags) registerNarrowing(cmd *cobra.Command) {
	addFlags(cmd, sourceHeading, func(f *pflag.FlagSet) {
		f.StringArrayVar(&s.jobs, "job", nil, "only jobs whose ID or NAMESPACE/ID matches `GLOB`; repeatable")
	})
}

func (s *sourceFlags) targetName() string { return cmp.Or(s.target, os.Getenv("JOBCTL_TARGET")) }

func (s *sourceFlags) gitOptions() git.Options {
	o := s.git
	o.SSHPassphrase = os.Getenv("JOBCTL_SSH_PASSPHRASE")
	if s.gitTokenFile != "" || os.Getenv("JOBCTL_GIT_TOKEN") != "" {
		o.Token = s.gitToken
	}
	return o
}

func (s *sourceFlags) gitToken() (string, error) {
	if s.gitTokenFile == "" {
		return strings.TrimSpace(os.Getenv("JOBCTL_GIT_TOKEN")), nil
	}
	data, err := source.ReadSmallFile(s.gitTokenFile)
	if err != nil {
		return "", fmt.Errorf("--git-token-file: %w", err)
	}
	return strings.Trim(string(data), "\ufeff \t\r\n"), nil
}

// options lack what the connection's flags add.
func (s *sourceFlags) options() source.Options {
	return source.Options{
		Git: s.gitOptions(), Target: s.targetName(), Vars: s.vars, VarFiles: s.varFiles, AllowRead: s.allowRead,
		Environ: os.Environ(), AllowEnv: s.allowEnv, Jobs: s.jobs, Paths: s.paths, Isolated: s.isolated,
	}
}

func (s *sourceFlags) open(ctx context.Context) (*git.Snapshot, error) {
	return s.options().Locate(ctx)
}
