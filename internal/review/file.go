package review

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/spec"
)

const format = 1

// A File is a saved plan.
type File struct {
	Format  int           `json:"jobctl_plan"`
	Project string        `json:"project"`
	Target  string        `json:"target,omitempty"`
	Options Options       `json:"options"`
	Jobs    []entry       `json:"jobs"`
	Objects []objectEntry `json:"objects,omitempty"`
	// Sealed holds the secret of the digests once for each server, under that server's ID.
	// So only who may read the cluster can check a digest, and one server that is left will do.
	Sealed []string `json:"cluster"`
	// Checksum covers the other fields. It detects damage, and is no signature.
	Checksum string `json:"checksum"`
}

// Options are those that change what a plan decides.
type Options struct {
	Supersede   bool        `json:"supersede,omitempty"`
	AllowMixed  bool        `json:"allow_mixed,omitempty"`
	RetryFailed bool        `json:"retry_failed,omitempty"`
	AllowOlder  bool        `json:"allow_older,omitempty"`
	Adopt       bool        `json:"adopt,omitempty"`
	Pacing      spec.Pacing `json:"pacing,omitempty"`
	Prune       bool        `json:"prune,omitempty"`
	Purge       bool        `json:"purge,omitempty"`
	MaxPrune    int         `json:"max_prune"`
}

// CopyTo sets the options of a plan to these.
func (o Options) CopyTo(to *diff.Options) {
	to.Supersede, to.AllowMixed, to.RetryFailed = o.Supersede, o.AllowMixed, o.RetryFailed
	to.AllowOlder, to.Adopt, to.Pacing = o.AllowOlder, o.Adopt, o.Pacing
	to.Prune, to.Purge, to.MaxPrune = o.Prune, o.Purge, o.MaxPrune
}

// Encode returns the file for a plan of the cluster that has these servers.
func Encode(plan *diff.Plan, serverIDs []string) ([]byte, error) {
	if len(serverIDs) == 0 {
		return nil, errors.New("no server of the region tells its ID, so the plan cannot be bound to its cluster")
	}
	secret, o := []byte(rand.Text()), plan.Options
	shown := newReview(plan, secret)
	f := File{Format: format, Project: plan.Project, Target: plan.Target, Jobs: shown.entries, Objects: shown.objects, Options: Options{
		Supersede: o.Supersede, AllowMixed: o.AllowMixed, RetryFailed: o.RetryFailed,
		AllowOlder: o.AllowOlder, Adopt: o.Adopt, Pacing: o.Pacing,
		Prune: o.Prune, Purge: o.Purge, MaxPrune: o.MaxPrune,
	}}
	for _, id := range serverIDs {
		f.Sealed = append(f.Sealed, seal(secret, id))
	}
	f.Checksum = f.sum()
	data, err := json.MarshalIndent(f, "", "  ")
	return append(data, '\n'), err
}

func (f File) sum() string {
	f.Checksum = ""
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(f) // plain fields, into a hash
	return hex.EncodeToString(hash.Sum(nil))
}

// Decode reads a file that Encode has written.
func Decode(data []byte) (*File, error) {
	var f File
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &f)
	switch {
	case f.Format > format:
		return nil, errors.New("a newer jobctl has saved this plan; apply it with that version")
	case err != nil:
		return nil, fmt.Errorf("it is damaged, or not a saved plan in UTF-8 (%w); save one with `jobctl plan --out FILE`", err)
	case f.Format != format:
		return nil, errors.New("it is not a saved plan; `jobctl plan --out FILE` writes one, and `--output json` does not")
	case f.Checksum != f.sum():
		return nil, errors.New("it is damaged or was edited: its checksum does not match; save it again with `jobctl plan --out FILE`")
	}
	return &f, nil
}

// Open returns what the file's plan showed, if it is of the same project, target and cluster.
func (f *File) Open(source diff.Source, serverIDs []string) (*Review, error) {
	project, target := cmp.Or(source.Project.Name, source.Name), source.Project.Target.Name
	switch {
	case f.Project != project:
		return nil, fmt.Errorf("it is a plan of project %q, and this is project %q; run this in that project", f.Project, project)
	case f.Target != target:
		return nil, fmt.Errorf("it is a plan for %s, and this run is for %s; give the same --target", describeTarget(f.Target), describeTarget(target))
	}
	for _, sealed := range f.Sealed {
		for _, id := range serverIDs {
			if secret, ok := unseal(sealed, id); ok {
				return &Review{secret: secret, entries: f.Jobs, objects: f.Objects}, nil
			}
		}
	}
	return nil, errors.New("it is a plan for another cluster: none of its servers is here; check NOMAD_ADDR, or plan again")
}

func describeTarget(name string) string {
	if name == "" {
		return "no target"
	}
	return fmt.Sprintf("target %q", name)
}
