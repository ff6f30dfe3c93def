package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/job/validate"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/ptr"
)

// ObjectNeeds says what comes before what, among a project's objects and jobs.
type ObjectNeeds struct {
	region  string
	objects map[object.Key]*object.Object
	jobs    map[job.Key]object.Job
	// ofJob holds each job's objects, sorted. readers holds the jobs that watch each Variable.
	ofJob   map[job.Key][]object.Key
	readers map[object.Key][]Reader
	plugins map[string][]job.Key
	users   map[object.Key][]job.Key
}

// A Reader is a job whose template reads a Variable.
type Reader struct {
	job.Key
	// Restarts says that a change of the Variable restarts a task.
	Restarts bool
}

// NewObjectNeeds finds what the project's jobs need of these objects.
func NewObjectNeeds(project *object.Project, objects []*object.Object) *ObjectNeeds {
	n := &ObjectNeeds{
		region: project.Region, objects: map[object.Key]*object.Object{}, jobs: map[job.Key]object.Job{},
		ofJob: map[job.Key][]object.Key{}, readers: map[object.Key][]Reader{}, plugins: map[string][]job.Key{},
		users: map[object.Key][]job.Key{},
	}
	// named holds the objects that name their job, or that a name in a jobspec stands for.
	named := map[object.Key][]object.Key{}
	for _, o := range objects {
		n.objects[o.Key] = o
		for _, alias := range aliasesOf(o) {
			named[alias] = append(named[alias], o.Key)
		}
	}
	for _, j := range project.Jobs {
		n.jobs[j.Key] = j
		n.addJob(j, named)
	}
	return n
}

// forJob is the kind of the alias that an object has for the job that it is meant for.
const forJob object.Kind = "job"

// perAlloc is the index that a volume with per_alloc has after its source.
var perAlloc = regexp.MustCompile(`\[\d+\]$`)

func aliasesOf(o *object.Object) []object.Key {
	aliases := []object.Key{o.Key}
	switch below, isJobs := strings.CutPrefix(o.Name, "nomad/jobs/"); {
	case o.Kind == object.Variable && isJobs:
		// An ID may hold slashes, so the job is any start of the path.
		for end, r := range below + "/" {
			if r == '/' {
				aliases = append(aliases, object.Key{Kind: forJob, Namespace: o.Namespace, Name: below[:end]})
			}
		}
	case o.Kind == object.Policy && o.Workload.Job != "":
		aliases = append(aliases, object.Key{Kind: forJob, Namespace: o.Workload.Namespace, Name: o.Workload.Job})
	case o.Kind == object.Volume && perAlloc.MatchString(o.Name):
		aliases = append(aliases, object.Key{Kind: o.Kind, Namespace: o.Namespace, Name: perAlloc.ReplaceAllString(o.Name, "[]")})
	}
	return aliases
}

// InRegion reports whether a job's or a template's region may be that of the objects.
func (n *ObjectNeeds) InRegion(region string) bool {
	return region == n.region || region == "" || n.region == ""
}

func (n *ObjectNeeds) addJob(j object.Job, named map[object.Key][]object.Key) {
	// Nomad copies namespaces, pools and policies to every region.
	names := []object.Key{
		{Kind: object.Namespace, Name: j.Namespace},
		{Kind: object.NodePool, Name: cmp.Or(ptr.Value(j.Spec.NodePool), "default")},
		{Kind: forJob, Namespace: j.Namespace, Name: j.ID},
	}
	for _, watch := range validate.Watches(j.Spec, j.Scope()) {
		if n.InRegion(watch.Region) {
			k := object.Key{Kind: object.Variable, Namespace: watch.Namespace, Name: watch.Path}
			names = append(names, k)
			n.readers[k] = append(n.readers[k], Reader{j.Key, watch.Restarts})
		}
	}
	if n.InRegion(j.Region) {
		names = append(names, volumesOf(j)...)
		n.addPlugins(j)
	}
	var needs []object.Key
	for _, name := range names {
		needs = append(needs, named[name]...)
	}
	slices.SortFunc(needs, object.Key.Compare)
	n.ofJob[j.Key] = slices.Compact(needs)
	for _, k := range slices.Concat(names, n.ofJob[j.Key]) {
		n.users[k] = append(n.users[k], j.Key)
	}
}

func volumesOf(j object.Job) (names []object.Key) {
	for _, g := range j.Spec.TaskGroups {
		for _, v := range g.Volumes {
			k := object.Key{Kind: object.Volume, Namespace: j.Namespace, Name: v.Source}
			if v.PerAlloc {
				k.Name += "[]"
			}
			names = append(names, k)
		}
	}
	return names
}

func (n *ObjectNeeds) addPlugins(j object.Job) {
	for _, g := range j.Spec.TaskGroups {
		for _, t := range g.Tasks {
			if plugin := t.CSIPluginConfig; plugin != nil && !slices.Contains(n.plugins[plugin.ID], j.Key) {
				n.plugins[plugin.ID] = append(n.plugins[plugin.ID], j.Key)
			}
		}
	}
}

// OfJob returns the objects that a job needs.
func (n *ObjectNeeds) OfJob(k job.Key) []object.Key { return n.ofJob[k] }

// Users returns the jobs that need or name an object, which need not be declared. One may be there twice.
func (n *ObjectNeeds) Users(k object.Key) []job.Key { return n.users[k] }

// Readers returns the jobs whose templates read a Variable, which need not be declared.
func (n *ObjectNeeds) Readers(k object.Key) []Reader { return n.readers[k] }

// OfObject returns the objects that an object needs.
func (n *ObjectNeeds) OfObject(o *object.Object) []object.Key {
	needs := slices.Clone(o.Needs)
	if namespace := cmp.Or(o.Namespace, o.Workload.Namespace); namespace != "" {
		needs = append(needs, object.Key{Kind: object.Namespace, Name: namespace})
	}
	slices.SortFunc(needs, object.Key.Compare)
	// Only an earlier kind counts, so that no object waits for itself.
	return slices.DeleteFunc(slices.Compact(needs), func(k object.Key) bool {
		return n.objects[k] == nil || slices.Index(object.Kinds, k.Kind) >= slices.Index(object.Kinds, o.Kind)
	})
}

// Plugins returns the jobs that run a volume's CSI plugin, but for those that themselves wait
// for the volume.
func (n *ObjectNeeds) Plugins(volume *object.Object) []job.Key {
	before := func(k job.Key) []job.Key {
		jobs := slices.Clone(n.jobs[k].DependsOn)
		for _, need := range n.ofJob[k] {
			jobs = append(jobs, n.plugins[n.objects[need].Plugin]...)
		}
		return jobs
	}
	mounts := func(k job.Key) bool { return slices.Contains(n.ofJob[k], volume.Key) }
	return slices.DeleteFunc(slices.Clone(n.plugins[volume.Plugin]), func(plugin job.Key) bool {
		return mounts(plugin) || slices.ContainsFunc(slices.Collect(Needs(plugin, before)), mounts)
	})
}
