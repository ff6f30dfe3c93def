package policy

import "github.com/jobctl/jobctl/internal/job"

// Excluded is the verdict on a recorded job whose file a target leaves out.
func Excluded(k job.Key, target, file string) Removal {
	return Missing{Key: k}.doubt("it still runs, though target %q excludes %s; include the file again", target, file)
}
