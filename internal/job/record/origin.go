package record

// An Origin is what a later run needs to prove that a commit removed the job.
type Origin struct{}
