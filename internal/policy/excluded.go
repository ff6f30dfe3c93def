package policy

import "github.com/jobctl/jobctl/internal/job"

// Excluded is the verdict on a recorded job whose file the project or a target leaves out.
func Excluded(k job.Key, target, file string) Removal {
	if target == "" {
		return Missing{Key: k}.doubt("it still runs, though the project excludes %s; include the file again, or delete it", file)
	}
	return Missing{Key: k}.doubt("it still runs, though target %q excludes %s; include the file again", target, file)
}

// MaybeIn is the verdict if a submodule that was not read may have the file now.
func (m Missing) MaybeIn(submodule string) Removal {
	return m.doubt("its file may have moved into the submodule %s, which is not checked out; prune from a working tree after `git submodule update --init --recursive`", submodule)
}
