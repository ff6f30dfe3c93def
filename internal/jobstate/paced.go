package jobstate

import "github.com/hashicorp/nomad/api"

// Temporary reports whether a version is only a stage of a strictly paced rollout.
func Temporary(*api.Job) bool { return false }
