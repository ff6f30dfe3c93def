// Package jobspec turns one jobspec and the values for its variables into the job
// that `nomad job run -output` prints, accidents of that program included.
package jobspec
