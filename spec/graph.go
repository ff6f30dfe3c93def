package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/spec/internal/discover"
	"github.com/jobctl/jobctl/spec/internal/syntax"
)

const maxCycleShown = 30

// A graph relates the jobs of a project: who shares an ID, and who depends on whom.
type graph struct {
	units []*unit
	byID  map[string][]*unit
	hints map[string]string // for names that no file defines
	// done is false for the units on path, and true for those that were checked.
	done map[*unit]bool
	path []*unit
}

func newGraph(p *Project, units []*unit) *graph {
	g := &graph{units: units, byID: map[string][]*unit{}, hints: map[string]string{}, done: map[*unit]bool{}}
	p.defined, p.doubtful, p.sound = map[key]bool{}, map[string]bool{}, map[string][]string{}
	for _, u := range units {
		g.byID[u.id] = append(g.byID[u.id], u)
		if u.spec == nil {
			p.doubtful[u.id] = true
			continue
		}
		u.spec.Settings = p.SettingsFor(u.id)
		p.defined[u.spec.key()] = true
		for _, name := range append(u.aliases, u.Name) {
			movable := p.sound[name]
			if u.callersNamespace {
				movable = append(movable, u.id)
			}
			p.sound[name] = movable
		}
	}
	for _, u := range units {
		if u.mayHaveMore {
			delete(p.sound, u.Name)
		}
		for _, id := range u.withheld {
			p.doubtful[id] = true
		}
	}
	return g
}

// resolve gives an error to every job that cannot be applied in a definite order.
func (g *graph) resolve() {
	g.refuseTwins()
	for _, u := range g.units {
		if u.spec == nil {
			continue
		}
		for _, name := range u.spec.Settings.DependsOn {
			if need, problem := g.find(u, name); need == nil {
				u.fail(0, "job %q depends on %q, %s", u.id, name, problem)
			} else if !slices.Contains(u.needs, need) {
				u.needs = append(u.needs, need)
			}
		}
	}
	for _, u := range g.units {
		g.visit(u)
	}
}

func (g *graph) refuseTwins() {
	byKey := map[key][]*unit{}
	for _, u := range g.units {
		if u.spec != nil {
			byKey[u.spec.key()] = append(byKey[u.spec.key()], u)
		}
	}
	for k, twins := range byKey {
		for i, u := range twins {
			if len(twins) == 1 {
				break
			}
			other := twins[(i+1)%len(twins)].Name
			if len(twins) > 2 {
				other += fmt.Sprintf(" and %d more", len(twins)-2)
			}
			u.fail(0, "job %q in namespace %q is also defined in %s; rename one, or exclude one in %s", k.id, k.namespace, other, discover.SettingsFile)
		}
	}
}

// find resolves a name in depends_on: in the job's own namespace, as namespace/id,
// or in the one other namespace that has it.
func (g *graph) find(from *unit, name string) (need *unit, problem string) {
	if need := g.in(from.spec.Namespace, name); need != nil {
		return need, ""
	}
	if namespace, id, ok := strings.Cut(name, "/"); ok {
		if need := g.in(namespace, id); need != nil {
			return need, ""
		}
	}
	switch all := g.byID[name]; {
	case len(all) == 0:
		if g.hints[name] == "" {
			g.hints[name] = cmp.Or(syntax.Suggest(name, maps.Keys(g.byID)), "; add it, or change depends_on in "+discover.SettingsFile)
		}
		return nil, "which no file defines" + g.hints[name]
	case slices.ContainsFunc(all, func(u *unit) bool { return u.spec.Namespace != all[0].spec.Namespace }):
		return nil, fmt.Sprintf("which is in several namespaces; write %q in depends_on", all[0].spec.Namespace+"/"+name)
	default:
		return all[0], ""
	}
}

// in returns the job with an ID in a namespace, or else a broken file that may be it.
func (g *graph) in(namespace, id string) (broken *unit) {
	for _, u := range g.byID[id] {
		if u.spec == nil {
			broken = u
		} else if u.spec.Namespace == namespace {
			return u
		}
	}
	return broken
}

// visit finds cycles, and passes errors on to the jobs that depend on them.
func (g *graph) visit(u *unit) {
	if done, seen := g.done[u]; done || len(u.needs) == 0 {
		return
	} else if seen {
		refuseCycle(g.path[slices.Index(g.path, u):])
		return
	}
	g.done[u], g.path = false, append(g.path, u)
	for _, need := range u.needs {
		g.visit(need)
		if len(need.errors) > 0 && len(u.errors) == 0 {
			u.fail(0, "job %q depends on %q, which did not load; fix %s first", u.id, need.id, need.Name)
		}
		if need.spec != nil {
			u.spec.needs = append(u.spec.needs, need.spec)
		}
	}
	g.done[u], g.path = true, g.path[:len(g.path)-1]
}

func refuseCycle(cycle []*unit) {
	var ids []string
	for _, u := range cycle[:min(len(cycle), maxCycleShown)] {
		ids = append(ids, u.id)
	}
	if len(cycle) > maxCycleShown {
		ids = append(ids, "...")
	}
	shown := strings.Join(append(ids, ids[0]), " -> ")
	for _, u := range cycle {
		if len(u.errors) == 0 {
			u.fail(0, "depends_on forms a cycle: %s; remove one of its steps in %s", shown, discover.SettingsFile)
		}
	}
}
