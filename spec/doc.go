// Package spec reads a folder of Nomad jobspecs, with its jobctl.hcl and variable
// files, into the jobs that `nomad job run` would submit. It needs neither the
// nomad program nor a server.
package spec
