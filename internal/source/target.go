package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// A NoTargetError says that a run chose no target, on a cluster that belongs to these.
type NoTargetError struct {
	Address string
	Targets []string
}

func (e *NoTargetError) Error() string {
	var quoted, flags []string
	for _, name := range e.Targets {
		quoted = append(quoted, fmt.Sprintf("%q", name))
		flags = append(flags, "--target "+words.ShellWord(name))
	}
	return fmt.Sprintf("the cluster at %s is that of target %s, and no target was chosen, so the jobs would not get its values; add %s",
		e.Address, strings.Join(quoted, " and of target "), strings.Join(flags, " or "))
}

// CheckTargetChosen refuses a run without a target against a target's address, unless the
// project has applied jobs or objects there without one before.
func CheckTargetChosen(ctx context.Context, client *api.Client, s Source) error {
	if s.Project == nil || s.Project.Target.Name != "" {
		return nil
	}
	refusal := &NoTargetError{Address: canonicalAddress(client.Address())}
	for _, t := range s.Project.Targets {
		if t.Address != "" && canonicalAddress(t.Address) == refusal.Address {
			refusal.Targets = append(refusal.Targets, t.Name)
		}
	}
	if len(refusal.Targets) == 0 {
		return nil
	}
	c, goals := cluster.New(client), NewGoals(s, decide.Goal{})
	for _, region := range regionsOf(s.Project) {
		if _, err := c.List(ctx, cluster.Subject{Region: region}, cluster.Variables, 0); err != nil {
			return err
		}
		keys, _ := c.Book.Keys(region)
		for _, k := range keys {
			if r, err := c.Book.Cached(k); err == nil && goals.Owns(r.Owner) && r.File != "" {
				return nil
			}
		}
	}
	if objects := loaded.Of(s.Project).Objects; objects != nil {
		ledger := c.Objects(objects.Region).Ledger
		if err := ledger.Load(ctx); err != nil {
			return err
		}
		records, _ := ledger.Records()
		for _, r := range records {
			if goals.Owns(r.Owner) {
				return nil
			}
		}
	}
	return refusal
}

func regionsOf(project *spec.Project) []string {
	regions := []string{""}
	for _, s := range project.Specs {
		if !slices.Contains(regions, s.Region) {
			regions = append(regions, s.Region)
		}
	}
	return regions
}
