package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
)

// Find resolves "id" or "namespace/id" to one job: from the source if that has it,
// else from the cluster. The namespace and region of within, where set, are those
// that the user chose. They settle a name that fits several jobs.
func (p *Planner) Find(ctx context.Context, source Source, name string, within Key) (Key, error) {
	if name == "" {
		return Key{}, errors.New("the job's name is empty; give it as ID or NAMESPACE/ID")
	}
	declared := declaredKeys(source)
	found := named(declared, name, within)
	if len(found) > 0 && !elsewhere(found, name, within) {
		return onlyOne(found, name)
	}
	live, err := p.liveKeys(ctx, name, within)
	if err != nil {
		return Key{}, err
	}
	inGit := len(found) > 0
	for _, k := range named(live, name, within) {
		// A namesake in the chosen namespace makes the one in Git doubtful; others do not.
		if !inGit || k.Namespace == within.Namespace {
			found = append(found, k)
		}
	}
	if len(found) == 0 && source.Project != nil {
		for _, e := range source.Project.Errors {
			if e.Job == name {
				return Key{}, fmt.Errorf("the job is not in Nomad, and its file does not load: %w", e)
			}
		}
	}
	if len(found) == 0 {
		return Key{}, unknownJob(name, slices.Concat(declared, live), source.Project != nil)
	}
	return onlyOne(found, name)
}

func declaredKeys(source Source) []Key {
	if source.Project == nil {
		return nil
	}
	var keys []Key
	for _, s := range slices.Concat(source.Project.Specs, source.Project.Others) {
		keys = append(keys, KeyOf(s))
	}
	return keys
}

func (k Key) fullName() string { return k.Namespace + "/" + k.ID }

// named returns the keys that the name fits, narrowed by within as far as that leaves any.
func named(keys []Key, name string, within Key) []Key {
	keys = preferred(keys, func(k Key) bool { return k.ID == name || k.fullName() == name }, nil)
	keys = preferred(keys, func(k Key) bool { return k.Namespace == within.Namespace }, keys)
	return preferred(keys, func(k Key) bool { return within.Region != "" && k.Region == within.Region }, keys)
}

func preferred(keys []Key, fits func(Key) bool, otherwise []Key) []Key {
	if kept := slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { return !fits(k) }); len(kept) > 0 {
		return kept
	}
	return otherwise
}

// elsewhere reports whether a bare ID was found only outside the chosen namespace.
func elsewhere(found []Key, name string, within Key) bool {
	return within.Namespace != "" && found[0].ID == name && found[0].Namespace != within.Namespace
}

// liveKeys lists the cluster's jobs. A token may read jobs without listing them,
// so what the name could mean is also asked for directly.
func (p *Planner) liveKeys(ctx context.Context, name string, within Key) ([]Key, error) {
	client := p.cluster.Client
	all := job.Scope{Region: within.Region, Namespace: nomad.AllNamespaces}
	stubs, _, listErr := client.ListJobs(ctx, nomad.Selection{Scope: all, Dispatched: nomad.LooksDispatched(name)}, 0)
	if listErr != nil && !errors.Is(listErr, nomad.ErrForbidden) {
		return nil, listErr
	}
	keys := make([]Key, len(stubs))
	for i, stub := range stubs {
		keys[i] = Key{within.Region, stub.Namespace, stub.ID}
	}
	if len(named(keys, name, within)) > 0 {
		return keys, nil
	}
	guesses := []Key{{within.Region, cmp.Or(within.Namespace, "default"), name}}
	if namespace, id, ok := strings.Cut(name, "/"); ok && namespace != "" && id != "" {
		guesses = append(guesses, Key{within.Region, namespace, id})
	}
	for _, k := range guesses {
		job, err := client.Job(ctx, job.Key(k))
		if job != nil {
			return append(keys, k), nil
		}
		if err != nil && !errors.Is(err, nomad.ErrForbidden) {
			return nil, err
		}
	}
	return keys, listErr
}

func onlyOne(found []Key, name string) (Key, error) {
	if len(found) == 1 {
		return found[0], nil
	}
	var choices []string
	for _, k := range found {
		choice := k.fullName()
		if slices.ContainsFunc(found, func(other Key) bool { return other != k && other.fullName() == k.fullName() }) {
			choice += " --region " + k.Region
		} else if choice == name {
			choice += " --namespace " + k.Namespace
		}
		choices = append(choices, choice)
	}
	slices.Sort(choices)
	return Key{}, fmt.Errorf("the name %q is ambiguous; say which job you mean: %s", name, strings.Join(choices, " or "))
}

func unknownJob(name string, known []Key, inProject bool) error {
	where := "in Nomad"
	if inProject {
		where = "in this project or in Nomad"
	}
	if near := nearNames(name, known); len(near) > 0 {
		return fmt.Errorf("no job %q %s; did you mean %s?", name, where, strings.Join(near, " or "))
	}
	return fmt.Errorf("no job %q %s; `jobctl status` lists the jobs", name, where)
}

// nearNames returns up to three names that a typo or a missing ending would explain.
func nearNames(name string, known []Key) []string {
	const most = 3
	name = strings.ToLower(name)
	edits := map[string]int{}
	var near []string
	for _, k := range known {
		id := strings.ToLower(k.ID)
		n := min(levenshtein.Distance(name, id, nil), levenshtein.Distance(name, strings.ToLower(k.fullName()), nil))
		_, seen := edits[k.String()]
		// Swapped letters are two edits, but two edits make a short name into almost any other.
		typo := n <= 1 || (n == 2 && (len(name) > 4 || len(name) == len(id)))
		if !seen && (typo || strings.HasPrefix(id, name) || strings.HasSuffix(name, "/"+id)) {
			edits[k.String()] = n
			near = append(near, k.String())
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(cmp.Compare(edits[a], edits[b]), cmp.Compare(a, b)) })
	return near[:min(len(near), most)]
}
