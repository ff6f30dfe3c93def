package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/decide"
	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/job/record"
	"github.com/jobctl/jobctl/internal/text/words"
)

// A Missing job is one that the project has recorded, and that this run's files and values
// do not define. That alone does not prove that a commit removed it.
type Missing struct {
	Key      job.Key
	Record   record.Record
	Head     Head
	Standing Standing
	// Project is what this run defines.
	Project *identity.Project
	// Earlier is what this run's values define at a commit that applied the job, and that
	// comes before Head. It is nil if there is no such commit at hand.
	Earlier *identity.Project
	// ByHand is set for an object, which is judged as a job is. It is the command that deletes it.
	ByHand string
}

// A Removal is the verdict on a Missing job. The zero value says that the job is still in
// Git, for a run with other values.
type Removal struct {
	// Proven says that a commit removed the job.
	Proven bool
	// Doubt says why that cannot be told, and what to run.
	Doubt string
}

// JudgeRemoval decides whether a commit removed a job. It did if an earlier commit of this
// history defined the job with this run's values, and no file could define it now.
func JudgeRemoval(m Missing) Removal {
	origin, noted := m.Record.Origin()
	differs := m.difference(origin)
	switch {
	case m.Record.Applied.Outcome == record.Pruned && m.Record.Intent == record.Intent{}:
		return Removal{Proven: true}
	case differs != "" && m.hasVarFiles(origin):
		return m.doubt("a --var-file now has another value for %s, which is no proof that a commit removed it; restore that value", strings.ReplaceAll(origin.Vars, " ", " or "))
	case differs != "" && m.hasLookalike():
		return Removal{}
	case !m.inFolder():
		return m.doubt("its file %s is outside this run's folder; prune from that folder", m.Record.File)
	case m.Project.ReadIgnored && (origin.Vars != "" || m.hasLookalike()):
		return m.doubt("this run reads files that Git ignores, which may decide its name; prune from a checkout without them")
	case m.Earlier != nil:
		return m.byEarlierCommit(origin, differs)
	case !follows(m.Head, m.Record, m.Standing):
		return m.outsideHistory()
	case differs != "":
		return m.doubt("%s", differs)
	case !noted:
		return m.withoutNote()
	case origin.Vars != "" && origin.Values == "":
		return m.needsHistory("its name depends on a value that may be secret, and so was not recorded")
	case origin.Uncommitted && m.Standing.Tip != FetchedTip:
		return m.needsHistory("it was applied with changes that were not committed")
	}
	return m.unlessLookalike(origin)
}

// difference says how the run that applied the job differs from this one, or returns "".
func (m Missing) difference(origin record.Origin) string {
	vars := strings.Fields(origin.Vars)
	// A variable that no file declares any more cannot be given with --var.
	inUse := slices.ContainsFunc(vars, func(name string) bool {
		_, given := m.Project.Values[name]
		return given || m.Project.Declared[name]
	})
	switch {
	case origin.CallersNamespace && m.Key.Namespace != m.Project.Namespace:
		return "it was applied for another namespace; prune with --namespace " + words.ShellWord(m.Key.Namespace)
	case origin.CallersRegion && m.Key.Region != m.Project.Region:
		return "it was applied for another region; prune with --region " + words.ShellWord(m.Key.Region)
	case origin.Values == "" || m.hasValues(origin):
	case !inUse:
		return fmt.Sprintf("it was applied with a value for %s, which no file declares now; prune with that value in NOMAD_VAR_%s", strings.Join(vars, " or "), vars[0])
	default:
		return fmt.Sprintf("it was applied with another value for %s; prune with the values that it was applied with", strings.Join(vars, " or "))
	}
	return ""
}

// hasValues reports whether this run has the values that the job was applied with. The
// environment may stand in for --var, which a variable that no file declares cannot take.
func (m Missing) hasValues(origin record.Origin) bool {
	asFlags := *m.Project
	asFlags.Values = map[string]identity.Value{}
	for name, v := range m.Project.Values {
		v.FromEnvironment = v.FromEnvironment && m.Project.Declared[name]
		asFlags.Values[name] = v
	}
	return slices.ContainsFunc([]*identity.Project{m.Project, &asFlags}, func(project *identity.Project) bool {
		return origin.Values == digestValues(project, strings.Fields(origin.Vars), m.Key.Namespace, m.Key.ID)
	})
}

// hasVarFiles reports whether this run names the variable files that the job was applied with.
func (m Missing) hasVarFiles(origin record.Origin) bool {
	return origin.VarFiles != "" && origin.VarFiles == digestVarFiles(m.Project, strings.Fields(origin.Vars))
}

func (m Missing) inFolder() bool {
	return m.Project.Dir == "." || strings.HasPrefix(m.Record.File, m.Project.Dir+"/")
}

func (m Missing) byEarlierCommit(origin record.Origin, differs string) Removal {
	was, defined := m.Earlier.Find(m.Key.Namespace, m.Key.ID)
	regionMayDiffer := was.CallersRegion || len(was.RegionVars) > 0
	switch {
	case defined && (!regionMayDiffer || was.Region == m.Key.Region):
		return m.unlessLookalike(JobOrigin(record.Origin{}, m.Earlier, was))
	case differs != "":
		return m.doubt("%s", differs)
	case origin.Uncommitted:
		return m.doubt("it was applied with changes that were not committed; commit them")
	case m.hasLookalike():
		return Removal{}
	}
	return m.doubt("the commit that applied it does not define it with this run's variables, namespace and region; prune with those that it was applied with")
}

// withoutNote judges a record of the first release, whose commit cannot be read. That takes
// a project in which no other values could have given the job.
func (m Missing) withoutNote() Removal {
	if m.Project.Variable() || !m.Project.Uses(m.Key.Scope()) || m.hasLookalike() {
		return m.needsHistory("its record does not say which variables, namespace and region it was applied with")
	}
	return Removal{Proven: true}
}

func (m Missing) outsideHistory() Removal {
	commit := decide.Short(m.Record.Seen.ID)
	switch {
	case m.Head.ID == "":
		return m.doubt("it was applied from commit %s, and these files are not in Git; prune from a clone", commit)
	case commit == "":
		return m.doubt("it was applied from files that were not in Git; commit its file")
	case m.Standing.Shallow && orderOf(m.Head, m.Record, m.Standing) == UnknownCommit:
		return m.needsHistory("this clone is too shallow to show that its history had the job")
	}
	return m.doubt("it was applied from commit %s, which is not in the history of this one; pull or merge that commit", commit)
}

func (m Missing) hasLookalike() bool {
	return len(lookalikes(m.Project, record.Origin{}, m.Record.File, m.Key.Namespace, m.Key.ID)) > 0
}

// unlessLookalike covers the commit that turns a fixed name into one that the caller chooses.
func (m Missing) unlessLookalike(origin record.Origin) Removal {
	beside := strings.Fields(origin.Beside)
	for _, j := range lookalikes(m.Project, origin, m.Record.File, m.Key.Namespace, m.Key.ID) {
		oneVariableAway := j.ID == m.Key.ID && len(j.NamespaceVars) > 0
		if oneVariableAway || !slices.Contains(beside, digestJob(j)) {
			return m.doubt("%s may still define it, with other variables or in another namespace; apply with those", j.File)
		}
	}
	return Removal{Proven: true}
}

func (m Missing) needsHistory(why string) Removal {
	if m.Standing.Shallow {
		return m.doubt("%s; run `git fetch --unshallow` and try again", why)
	}
	return m.doubt("%s; apply the commit that had it once more", why)
}

func (m Missing) doubt(format string, args ...any) Removal {
	if m.ByHand != "" {
		return Removal{Doubt: fmt.Sprintf("%s, or delete it with `%s`", fmt.Sprintf(format, args...), m.ByHand)}
	}
	stop := "nomad job stop -namespace " + words.ShellWord(m.Key.Namespace)
	if m.Key.Region != "" {
		stop += " -region " + words.ShellWord(m.Key.Region)
	}
	return Removal{Doubt: fmt.Sprintf("%s, or stop it with `%s -- %s`", fmt.Sprintf(format, args...), stop, words.ShellWord(m.Key.ID))}
}

// A Pruning is a run that is about to prune.
type Pruning struct {
	// Project is the name that owns the jobs.
	Project string
	// Jobs and BrokenFiles count what loaded and what did not.
	Jobs, Objects, BrokenFiles int
	// Unreadable holds the errors of the ledger's pages and records.
	Unreadable []error
	// Removed counts the jobs to stop and RemovedObjects the objects to delete. Limit bounds their sum.
	Removed, RemovedObjects, Limit int
	// Incomplete says why files may be missing from the checkout, or is "".
	Incomplete string
}

// Refusal says why a mistake may be what makes jobs seem removed, or returns "".
func (p Pruning) Refusal() string {
	switch {
	case p.BrokenFiles > 0:
		return "some files failed to load; fix them first"
	case p.Jobs == 0 && (p.Objects == 0 || p.Removed > 0):
		return "no jobs were found; check the folder, and include and exclude in jobctl.hcl"
	case p.Project == "":
		return `the project has no name to own jobs by; set project = "NAME" in jobctl.hcl, or give the repository a remote`
	case len(p.Unreadable) > 0:
		return p.Unreadable[0].Error()
	case p.RemovedObjects > 0 && p.Removed+p.RemovedObjects > p.Limit:
		return fmt.Sprintf("%s and %s were removed from Git, and the limit is %d; if that is right, raise --max-prune",
			words.Count(p.Removed, "job", "jobs"), words.Count(p.RemovedObjects, "object", "objects"), p.Limit)
	case p.Removed > p.Limit:
		return fmt.Sprintf("%d jobs were removed from Git, and the limit is %d; if that is right, raise --max-prune", p.Removed, p.Limit)
	}
	return p.Incomplete
}
