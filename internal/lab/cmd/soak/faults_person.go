package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// A mistake spoils the files of a commit. None of them means that anything should be removed.
type mistake struct {
	name  string
	spoil func(tree, job)
}

var mistakes = []mistake{
	{"a syntax error", func(t tree, j job) { t[j.file()] += "\ngroup {" }},
	{"an emptied file", func(t tree, j job) { t[j.file()] = "" }},
	{"a file that is commented out", func(t tree, j job) { t[j.file()] = "# " + strings.ReplaceAll(t[j.file()], "\n", "\n# ") }},
	{"a merge conflict", func(t tree, j job) { t[j.file()] = "<<<<<<< HEAD\n" + t[j.file()] + "=======\n>>>>>>> fix\n" }},
	{"a stray quote in a password", func(t tree, j job) {
		t[j.file()] = strings.Replace(t[j.file()], `"`+password+`"`, `"pw"`+secretMark+`"`, 1)
	}},
	{"a lost variable file", func(t tree, j job) { delete(t, varsFile(j.ID, j.target)) }},
	{"an excluded file", func(t tree, j job) {
		t[settingsFile] = strings.Replace(t[settingsFile], `"attic"`, fmt.Sprintf("%q", j.file()), 1)
	}},
	{"broken settings", func(t tree, _ job) { t[settingsFile] += "\nrollout {" }},
	{"no jobs at all", func(t tree, _ job) {
		maps.DeleteFunc(t, func(name, _ string) bool { return path.Dir(name) == "jobs" })
	}},
	{"damaged files of objects", func(t tree, j job) {
		for _, name := range []string{variableFile, "policies/" + policyName(j.target) + ".hcl"} {
			if text, exists := t[name]; exists {
				t[name] = text[:len(text)/2]
			}
		}
	}},
}

// makeMistakes tries some on a cluster that is in order. In a storm few runs get as far as pruning.
func (w *world) makeMistakes() error {
	for _, slip := range slices.Repeat([]func(job) error{w.pushMistake, w.mistypeCommand}, 3) {
		if err := slip(pick(w.random, w.jobs)); err != nil {
			return err
		}
		if err := errors.Join(w.await(w.pipelines), w.fireTimers(never)); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) pushMistake(j job) error {
	return w.pushMistakeFor(j, pick(w.random, mistakes), between(w.random, 1, 4))
}

// pushMistakeFor keeps a mistake in Git for a while, and has a pipeline prune with it.
func (w *world) pushMistakeFor(j job, m mistake, length time.Duration) error {
	files, _ := w.project.intended()
	spoiled := maps.Clone(files)
	m.spoil(spoiled, j)
	if w.project.mistake != nil || j.ID == removableJob || maps.Equal(files, spoiled) {
		return nil
	}
	w.project.mistake = func(t tree) { m.spoil(t, j) }
	w.after(length, func() error {
		w.project.mistake = nil
		return w.project.push("Fix " + m.name)
	})
	if err := w.project.push("Make " + m.name); err != nil {
		return err
	}
	return w.runMistake(gitMistake, m.name+" in "+j.name(), j.target, w.project.head())
}

func (w *world) mistypeCommand(j job) error {
	commits := w.project.commits
	switch head := w.project.head(); w.random.IntN(5) {
	case 0:
		return w.runMistake(commandMistake, "no target", "", head)
	case 1:
		return w.runMistake(commandMistake, "a narrowed prune", j.target, head, "--job", j.ID)
	case 2:
		return w.runMistake(commandMistake, "an old checkout", j.target, commits[max(0, len(commits)-2-w.random.IntN(30))])
	case 3:
		return w.runMistake(commandMistake, "the wrong folder", j.target, head, "--path", "jobs")
	default:
		return w.runMistake(commandMistake, "a misspelt value", j.target, head, "--var", "site=ue")
	}
}

func (w *world) runMistake(kind faultKind, detail, target string, on commit, flags ...string) error {
	c, err := w.pipeline(target, on, append([]string{"apply", "--prune", "--promote", "--timeout", "20s"}, flags...)...)
	if err != nil {
		return err
	}
	w.recordOn(c, kind, detail)
	return w.startPipeline(c)
}
