package main

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"
)

// A daemon is a `jobctl sync` that a supervisor keeps running.
type daemon struct {
	*child
	flags []string
}

// startDaemons gives staging one that promotes, and prod two that leave that to people.
func (w *world) startDaemons() error {
	for i, target := range []string{"staging", "prod", "prod"} {
		d := &daemon{flags: []string{
			"sync", "--repo", w.project.dir, "--ref", "main", "--prune", "--interval", "2s", "--output", "json",
			"--notify-url", w.receiver.URL, "--cache-dir", filepath.Join(w.cluster.Dir, fmt.Sprint("cache", i)),
		}}
		if target == "staging" {
			d.flags = append(d.flags, "--promote")
		}
		if !w.basic {
			d.flags = append(d.flags, "--notify-on", "deployed,drift_corrected,pruned")
		}
		if err := w.startDaemon(d, target); err != nil {
			return err
		}
		w.daemons = append(w.daemons, d)
	}
	return nil
}

func (w *world) startDaemon(d *daemon, target string) error {
	c, err := w.prepare(target, d.flags...)
	if err != nil {
		return err
	}
	d.child = c
	return w.start(c)
}

// superviseDaemons starts those that have exited again.
func (w *world) superviseDaemons() error {
	for _, d := range w.daemons {
		if !d.hasExited() {
			continue
		}
		if d.code > 0 {
			w.find(breach{promise: 4, time: time.Now(), what: fmt.Sprintf("sync, run %d, gave up with exit %d", d.number, d.code)})
		}
		if err := w.startDaemon(d, d.target); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) receiveNotification(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // its sender may have been killed
	w.searchForSecrets("a notification", string(body))
}
