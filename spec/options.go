package spec

// Options says what Load reads and which values it gives to variables. The zero
// value loads every job under the root of the file system.
type Options struct {
	// Dir is the project's folder inside the file system; "" and "." are its
	// root. File functions may read outside Dir, but never in .git.
	Dir string
	// Target names a target block of jobctl.hcl.
	Target string
	// Namespace and Region apply when neither the jobspec nor the target names
	// one. The last resort is the namespace "default" and no region.
	Namespace, Region string

	// Vars holds name=value pairs, as `nomad job run -var` takes them.
	Vars []string
	// VarFiles apply to every job, after the job's own and before Vars.
	VarFiles []VarFile
	// Environ is searched for NOMAD_VAR_* and AllowEnv. Its form is that of os.Environ.
	Environ []string
	// AllowEnv names the variables of Environ that templates may read.
	AllowEnv []string
	// AllowUnusedVars makes it a warning, not an error, that no job declares a variable
	// of Vars or VarFiles.
	AllowUnusedVars bool

	// Root is where the file system lies on disk, if it does.
	Root string
	// AllowRead lists folders on disk that file functions may also read.
	AllowRead []string
	// Ignored reports whether Git ignores a path of the file system. It may be nil.
	Ignored func(path string, dir bool) bool

	// Paths narrows the selection to these files and folders of the file system.
	// A file named here is loaded even if discovery would pass it over.
	Paths []string
	// Jobs narrows the selection with globs over "id" or "namespace/id".
	Jobs []string
	// Isolated takes each file by itself, as `nomad job run -output` does: two may
	// define one job, and depends_on is not resolved. It is for showing jobs, never
	// for applying them.
	Isolated bool

	// Cache, if set, carries unchanged jobs over from the previous Load.
	Cache *Cache
}

// VarFile is a variable file that the caller has read.
type VarFile struct {
	Name string // for messages
	Data []byte
}
