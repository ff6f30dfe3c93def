package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A daemon is a running `jobctl sync`.
type daemon struct{ url string }

var listening = regexp.MustCompile(`listening.*(127\.0\.0\.1:\d+)\W`)

// sync commits the project, and runs a daemon on it during work.
func (t *trial) sync(ctx context.Context, flags []string, work func(*daemon) error) error {
	if err := commit(t.project); err != nil {
		return err
	}
	server, err := serveGit(t.Dir)
	if err != nil {
		return err
	}
	defer server.Close()
	url := server.URL + "/" + filepath.Base(t.project)
	args := []string{"sync", "--repo", url, "--cache-dir", filepath.Join(t.Dir, "cache"), "--listen", "127.0.0.1:0"}
	p, err := t.command("", append(args, flags...)...).start(ctx)
	if err != nil {
		return err
	}
	defer p.stop()
	var address []string
	err = await(ctx, func() error {
		if address = listening.FindStringSubmatch(p.output()); address == nil {
			return errors.New("sync does not listen")
		}
		return nil
	})
	if err == nil {
		err = work(&daemon{"http://" + address[1]})
	}
	return p.explain(err)
}

func (d *daemon) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
	if err != nil {
		return nil, err
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	return io.ReadAll(answer.Body)
}

// has returns an error unless the daemon's status shows n such jobs.
func (d *daemon) has(ctx context.Context, n int, what string, such func(jobReport) bool) error {
	status, err := d.get(ctx, "/status")
	if err != nil {
		return err
	}
	return reports(status, n, what, such)
}

var residentBytes = regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)`)

func (d *daemon) residentMiB(ctx context.Context) (float64, error) {
	metrics, err := d.get(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	match := residentBytes.FindSubmatch(metrics)
	if match == nil {
		return 0, errors.New("/metrics has no resident memory")
	}
	size, err := strconv.ParseFloat(string(match[1]), 64)
	return size / (1 << 20), err
}

// A jobReport is what both builds say of a job, in the JSON of a plan and in /status.
type jobReport struct {
	ID, Health, Cause, Reason, Sync string
	Running                         bool
	Outcome                         string `json:"last_outcome"`
	NextRun                         string `json:"next_run"`
}

func (j jobReport) lacksMemory() bool  { return strings.Contains(j.Cause+j.Reason, "memory") }
func (j jobReport) waitsForRoom() bool { return j.Running && j.lacksMemory() }
func (j jobReport) atRest() bool       { return j.Sync == "synced" && !j.Running && j.NextRun == "" }
func (j jobReport) rolledOut() bool    { return j.Health == "healthy" && j.Outcome == "succeeded" }

// reports returns an error unless the JSON has n such jobs.
func reports(text []byte, n int, what string, such func(jobReport) bool) error {
	var report struct{ Jobs []jobReport }
	if err := json.Unmarshal(text, &report); err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(report.Jobs), such)
	err := want(n, len(report.Jobs)-len(others), "jobs "+what)
	if err != nil && len(others) > 0 {
		return fmt.Errorf("%w; another is %+v", err, others[0])
	}
	return err
}
