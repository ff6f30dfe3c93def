package spec

// Settings is what the rollout blocks of jobctl.hcl say about one job. The zero
// value of each field means the default.
type Settings struct {
	// DependsOn names jobs as "id" or "namespace/id". Spec.Needs resolves them.
	DependsOn []string
	Canary    Canary
	Pending   Pending
	Failed    Failed
	Pacing    Pacing
	Drift     Drift
	// Protected jobs are never pruned.
	Protected bool
	// Verify is what a new version of a service or system job has to pass.
	Verify []Verification `json:",omitempty"`
}

// Canary says who promotes canaries. By default the jobspec's auto_promote decides.
type Canary string

// The values of Canary.
const (
	CanaryManual Canary = "manual"
	CanaryAuto   Canary = "auto"
)

// Pending says what a new spec does when it meets an unfinished rollout.
type Pending string

// The values of Pending. The default is PendingWait.
const (
	PendingWait      Pending = "wait"
	PendingSupersede Pending = "supersede"
)

// Failed says what a new spec does when it meets a rollout that failed halfway.
type Failed string

// The values of Failed. The default is FailedRevert.
const (
	FailedRevert  Failed = "revert"
	FailedForward Failed = "forward"
	FailedHold    Failed = "hold"
)

// Pacing says who paces the rollout of a system job.
type Pacing string

// The values of Pacing. The default is PacingNative.
const (
	PacingNative Pacing = "native"
	PacingStrict Pacing = "strict"
)

// Drift says what happens to a job that was changed outside Git.
type Drift string

// The values of Drift. The default is DriftCorrect.
const (
	DriftCorrect Drift = "correct"
	DriftReport  Drift = "report"
)

// Target is a named Nomad destination. Its fields are empty when none was chosen.
type Target struct {
	Name string
	// Address is a check, not a destination: the caller refuses any other.
	Address   string
	Namespace string
	Region    string
}
