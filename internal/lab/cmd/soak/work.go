package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxPipelines = 10
	// fairChance is how long a pipeline runs before it may be killed to make room.
	fairChance = 20 * time.Second
)

// hasRoom bounds the load. On a busy machine the storm slows down, so that runs still get to their writes.
func (w *world) hasRoom() bool {
	w.pipelines = slices.DeleteFunc(w.pipelines, (*child).hasExited)
	if len(w.pipelines) < maxPipelines {
		return true
	}
	oldest := w.pipelines[0]
	if time.Since(oldest.from) < fairChance {
		return false
	}
	w.signal(oldest, jobctlKilled)
	<-oldest.exited
	return true
}

// pipeline prepares a command on a commit, as CI or a person runs it.
func (w *world) pipeline(target string, on commit, args ...string) (*child, error) {
	if !slices.Contains(args, "--output") {
		args = append(args, "--output", "json")
	}
	c, err := w.prepare(target, append(args, "--ref", on.id)...)
	if err != nil {
		return nil, err
	}
	w.with(func(*history) { c.wants, c.covers = on.wants, covered(target, on, args) })
	return c, nil
}

// covered returns the jobs that an apply is sure to be about.
func covered(target string, on commit, args []string) []string {
	if args[0] != "apply" || on.spoiled || slices.Contains(args, "--path") {
		return nil
	}
	jobs := filter(slices.Sorted(maps.Keys(on.wants)), func(job string) bool { return strings.HasPrefix(job, target+"/") })
	if i := slices.Index(args, "--job"); i >= 0 {
		return filter(jobs, func(job string) bool { return job == target+"/"+args[i+1] })
	}
	return jobs
}

func (w *world) startPipeline(c *child) error {
	if err := w.start(c); err != nil {
		return err
	}
	w.pipelines = append(w.pipelines, c)
	return nil
}

// launch starts a command on the newest commit. Two in three have a fault laid in their way.
func (w *world) launch(target string, args ...string) error {
	c, err := w.pipeline(target, w.project.head(), args...)
	if err != nil {
		return err
	}
	if !w.oneIn(3) {
		if err := w.trouble(c); err != nil {
			return err
		}
	}
	return w.startPipeline(c)
}

// push commits, and leaves one push in four to the daemons.
func (w *world) push(j job, message string) error {
	if err := w.project.push(message); err != nil || w.oneIn(4) || !w.hasRoom() {
		return err
	}
	return w.apply(j)
}

func (w *world) pushRelease(j job) error {
	return w.push(j, "Release "+w.newRelease(j, sound))
}

// pushBadRelease is often followed by a fix in a hurry.
func (w *world) pushBadRelease(j job) error {
	f := pick(w.random, j.flaws)
	tag := w.newRelease(j, f)
	if err := os.WriteFile(w.flags.path(tag, f), nil, 0o644); err != nil {
		return err
	}
	if w.oneIn(3) {
		w.after(between(w.random, 2, 5), func() error { return w.pushRelease(j) })
	}
	return w.push(j, "Release "+tag)
}

func (w *world) removeOrRestoreJob(j job) error {
	w.project.removed = !w.project.removed
	w.with(func(h *history) {
		for _, target := range targets {
			name := target + "/" + removableJob
			h.removals[name] = track(h.removals[name], w.project.removed, time.Now())
		}
	})
	return w.push(j, "Remove or restore "+removableJob)
}

func (w *world) rotateSecret(j job) error {
	if err := w.project.rotateSecret(w.ctx); err != nil {
		return err
	}
	return w.push(j, "Rotate the password")
}

// planFlags returns the scope and manner of a plan or an apply.
func (w *world) planFlags(j job) []string {
	flags := []string{"--job", j.ID}
	if w.oneIn(4) {
		flags = []string{"--prune"}
	}
	if w.oneIn(2) {
		flags = append(flags, "--supersede")
	}
	return flags
}

func (w *world) apply(j job) error {
	args := append([]string{"apply"}, w.planFlags(j)...)
	if w.oneIn(2) {
		args = append(args, "--promote")
	}
	return w.launch(j.target, args...)
}

// plan shows a pull request's diff, or the job's state.
func (w *world) plan(j job) error {
	format := pick(w.random, []string{"text", "json", "markdown"})
	return w.launch(j.target, pick(w.random, [][]string{{"plan", "--output", format}, {"status", "--output", format}, {"history", j.ID}})...)
}

// applySavedPlan lets a few seconds of the storm pass between the review and the apply.
func (w *world) applySavedPlan(j job) error {
	if w.oneIn(2) {
		if err := w.project.push("Release " + w.newRelease(j, sound)); err != nil {
			return err
		}
	}
	reviewed := w.project.head()
	file := filepath.Join(w.cluster.Dir, fmt.Sprint(w.random.Uint64(), ".plan"))
	c, err := w.pipeline(j.target, reviewed, "plan", "--job", j.ID, "--out", file, "--output", "markdown")
	if err != nil {
		return err
	}
	w.after(between(w.random, 1, 2), func() error {
		saved, err := os.ReadFile(file)
		if err != nil {
			return nil // the plan failed, or is not done
		}
		w.searchForSecrets(fmt.Sprint("the plan that run ", c.number, " saved"), string(saved))
		apply, err := w.pipeline(j.target, reviewed, "apply", "--job", j.ID, "--plan", file)
		if err != nil {
			return err
		}
		return errors.Join(w.trouble(apply), w.startPipeline(apply))
	})
	return w.startPipeline(c)
}

func (w *world) promote(j job) error { return w.launch(j.target, "promote", j.ID) }

func (w *world) force(j job) error { return w.launch(j.target, "force", j.ID) }

func (w *world) takeBack(j job) error {
	return w.launch(j.target, pick(w.random, []string{"abort", "abort", "rollback"}), j.ID)
}
