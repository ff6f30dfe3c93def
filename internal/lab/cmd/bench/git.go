package main

import (
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"

	"github.com/jobctl/jobctl/internal/lab"
)

// serveGit serves the repositories in dir over HTTP.
func serveGit(dir string) (*httptest.Server, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	return httptest.NewServer(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}), nil
}

// commit commits all of dir, which need not be a repository yet, and packs it.
func commit(dir string) error {
	for _, args := range [][]string{{"init"}, {"config", "core.compression", "0"}, {"add", "-A"}, {"commit", "-m", "Add files"}, {"repack", "-ad"}} {
		if _, err := lab.Git(dir, args...); err != nil {
			return err
		}
	}
	return nil
}
