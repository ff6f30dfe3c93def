package diff

import (
	"context"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/source"
	"github.com/jobctl/jobctl/internal/source/git"
)

// OpenOptions say where a project is, and which values its variables get. Each is the flag
// of that name. The zero value is the working tree of the current folder.
type OpenOptions struct {
	// Dir is a folder on disk, as -C names it.
	Dir string
	// Repo is a remote, Ref a branch, tag or commit, and Path the project's folder in either.
	Repo, Ref, Path string
	// GitToken, if set, gives the token for an HTTPS remote. SSH uses the agent or the default keys.
	GitToken func() (string, error)

	Target            string
	Namespace, Region string
	// Vars holds name=value pairs, and VarFiles the paths of variable files.
	Vars, VarFiles []string
	// Environ is searched for NOMAD_VAR_* and AllowEnv. Its form is that of os.Environ.
	Environ []string
	// AllowEnv names the variables of Environ that templates may read.
	AllowEnv []string
}

// Open loads a project as the jobctl command does, with the same guards: it refuses a client
// whose address is not the target's, commits are ordered by their history, and a dirty or
// sparse checkout prunes nothing. Close the source once it has been planned and applied.
func Open(ctx context.Context, client *api.Client, o OpenOptions) (Source, error) {
	s, err := source.Open(ctx, source.Options{
		Git:    git.Options{Dir: o.Dir, Repo: o.Repo, Ref: o.Ref, Path: o.Path, Token: o.GitToken},
		Target: o.Target, Namespace: o.Namespace, Region: o.Region, Address: client.Address(),
		Vars: o.Vars, VarFiles: o.VarFiles, Environ: o.Environ, AllowEnv: o.AllowEnv,
	})
	if err != nil {
		return Source{}, err
	}
	if err := source.CheckTargetChosen(ctx, client, s); err != nil {
		_ = s.Close()
		return Source{}, err
	}
	return Source(s), nil
}

// Close releases the files that Open holds. It does nothing for any other source.
func (s Source) Close() error { return source.Source(s).Close() }

// An Ancestry is a source's place among the commits of its repository. Only Open makes one.
type Ancestry = source.Ancestry
