package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

const (
	// A storm can leave a release held, and a busy machine can fail the next one.
	maxTries    = 4
	calmTimeout = 75 * time.Second
)

// settle ends a storm. Whatever its killed runs have left, apply has to bring the cluster
// to what Git says, and then have nothing to do.
func (w *world) settle() error {
	if err := w.endFaults(); err != nil {
		return err
	}
	var unwell []job
	w.with(func(h *history) {
		unwell = filter(w.jobs, func(j job) bool { return h.releases[w.project.tags[j.name()]].flaw != sound })
	})
	for range maxTries {
		for _, j := range unwell {
			w.newRelease(j, sound)
		}
		if err := w.project.push("Fix what has failed"); err != nil {
			return err
		}
		runs, err := w.applyCalmly()
		if err != nil {
			return err
		}
		if succeeded(runs) {
			return w.checkOrder()
		}
		unwell = w.unfinished(runs)
		if err := w.judge(time.Now().Add(-observerLag)); err != nil {
			return err
		}
	}
	w.find(breach{promise: 4, time: time.Now(), what: fmt.Sprintf("after the storm, apply failed %d times in a row", maxTries)})
	return errors.New("the cluster does not return to order")
}

func (w *world) endFaults() error {
	for _, c := range w.children() {
		c.proxy.Reset()
		c.signal(syscall.SIGCONT)
	}
	for _, c := range w.pipelines {
		w.signal(c, jobctlKilled)
	}
	return w.superviseDaemons()
}

// applyCalmly applies the newest commit to both targets, with no fault in the way.
func (w *world) applyCalmly() (runs []*child, err error) {
	for _, target := range targets {
		c, err := w.pipeline(target, w.project.head(), "apply", "--prune", "--promote", "--supersede", "--timeout", calmTimeout.String())
		if err != nil {
			return nil, err
		}
		w.with(func(*history) { c.calm = true })
		if err := w.startPipeline(c); err != nil {
			return nil, err
		}
		runs = append(runs, c)
	}
	return runs, w.await(runs)
}

func (w *world) await(runs []*child) error {
	for _, c := range slices.Clone(runs) {
		for !c.hasExited() {
			if err := errors.Join(w.superviseDaemons(), w.sleep(100*time.Millisecond)); err != nil {
				return err
			}
		}
	}
	return nil
}

func succeeded(runs []*child) bool {
	return !slices.ContainsFunc(runs, func(c *child) bool { return c.code != 0 })
}

// unfinished returns the jobs for which these runs ended badly.
func (w *world) unfinished(runs []*child) (jobs []job) {
	names := map[string]bool{}
	w.with(func(h *history) {
		for _, c := range runs {
			for _, e := range h.events {
				if e.run == c.run && e.Outcome != "" && !e.succeeded() {
					names[e.job()] = true
				}
			}
		}
	})
	return filter(w.jobs, func(j job) bool { return names[j.name()] })
}

// checkOrder follows an apply that has exited 0 with nothing in its way.
func (w *world) checkOrder() error {
	// Old tasks may still be stopping.
	ctx, cancel := context.WithTimeout(w.ctx, 30*time.Second)
	defer cancel()
	if err := lab.Poll(ctx, w.differences); err != nil && w.ctx.Err() == nil {
		w.find(breach{promise: 4, time: time.Now(), what: "after the storm, apply exited 0 and the cluster is not as Git says: " + w.describeDifferences()})
		return nil
	}
	runs, err := w.applyCalmly()
	if err != nil {
		return err
	}
	w.with(func(h *history) {
		for _, c := range runs {
			h.findings = append(h.findings, h.idleWrites(c.run)...)
		}
	})
	return nil
}

func (w *world) describeDifferences() string {
	return strings.ReplaceAll(fmt.Sprint(w.differences()), "\n", "; ")
}

// differences says how the processes, the objects and the ledger differ from what Git asks for.
func (w *world) differences() (err error) {
	for _, j := range w.jobs {
		err = errors.Join(err, w.jobDifference(j))
	}
	for _, target := range targets {
		err = errors.Join(err, w.unfinishedSteps(target))
		if !w.basic {
			err = errors.Join(err, w.objectDifference(target))
		}
	}
	return err
}

func (w *world) jobDifference(j job) error {
	tag, inGit := w.project.head().wants[j.name()]
	want, got := map[string]int{}, map[string]int{}
	if inGit {
		for _, n := range j.needs(clients) {
			want[tag+" "+n.group+"."+n.task] = n.count
		}
	}
	for _, p := range w.liveProcesses(j) {
		got[p.Version+" "+p.Group+"."+p.Task]++
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("%s runs %v, want %v", j.name(), got, want)
	}
	var live []version
	w.with(func(h *history) { live = h.liveDuring(j.name(), at(time.Now())) })
	if inGit && j.isParent() && (len(live) == 0 || live[0].tag != tag) {
		return fmt.Errorf("%s is not registered as %s", j.name(), tag)
	}
	return nil
}

func (w *world) objectDifference(target string) error {
	client := w.cluster.API
	variable, _, variableErr := client.Variables().Read(variablePath, &api.QueryOptions{Namespace: target})
	policy, _, policyErr := client.ACLPolicies().Info(policyName(target), nil)
	namespace, _, namespaceErr := client.Namespaces().Info(target, nil)
	switch err := errors.Join(variableErr, policyErr, namespaceErr); {
	case err != nil:
		return fmt.Errorf("the objects of %s: %w", target, err)
	case variable.Items["password"] != w.project.secret:
		return fmt.Errorf("the Variable of %s has another value", target)
	case policy.Rules != policyRules(target):
		return fmt.Errorf("the policy of %s has other rules", target)
	case namespace.Description != "":
		return fmt.Errorf("the namespace %s has a description", target)
	}
	return nil
}

// unfinishedSteps looks in the ledger for a write that was announced and never settled.
func (w *world) unfinishedSteps(target string) error {
	query := &api.QueryOptions{Namespace: target}
	pages, _, err := w.cluster.API.Variables().PrefixList("jobctl/records", query)
	if err != nil {
		return err
	}
	for _, entry := range pages {
		page, _, err := w.cluster.API.Variables().Read(entry.Path, query)
		if err != nil {
			return err
		}
		for name := range w.project.head().wants {
			record := page.Items["job:"+strings.TrimPrefix(name, target+"/")]
			if strings.Contains(record, `"step"`) || strings.Contains(record, `"intent"`) {
				return fmt.Errorf("the record of %s has unfinished work: %s", name, record)
			}
		}
	}
	return nil
}
