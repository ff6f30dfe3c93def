package spec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/jobctl/jobctl/spec/internal/jobspec"
	"github.com/jobctl/jobctl/spec/internal/syntax"
	"github.com/jobctl/jobctl/spec/internal/template/levant"
	"github.com/jobctl/jobctl/spec/internal/template/pack"
	"github.com/jobctl/jobctl/spec/internal/tree"
)

// sharedValues are the values for variables that every job is offered. A job's own
// files rank between the target's and the flags'.
type sharedValues struct {
	environment   jobspec.Values
	target, flags []jobspec.Values
	sum           []byte
}

func (l *loader) readValues() error {
	v, sum := &l.values, sha256.New()
	v.environment = jobspec.Values{Origin: "the environment", ByName: map[string]jobspec.Value{}}
	for _, entry := range l.opts.Environ {
		if pair, ok := strings.CutPrefix(entry, "NOMAD_VAR_"); ok {
			name, text, _ := strings.Cut(pair, "=")
			v.environment.ByName[name] = jobspec.Value{Text: text}
			fmt.Fprintf(sum, "%q", entry)
		}
	}
	add := func(to *[]jobspec.Values, f VarFile) error {
		parse := pack.ParseValues // which also takes all that Nomad does
		if l.config.levant != nil && levant.OwnsFile(f.Name) {
			parse = levant.ParseValues
		}
		values, diags := parse(f.Name, f.Data)
		*to = append(*to, values)
		fmt.Fprintf(sum, "%q %d:%s", f.Name, len(f.Data), f.Data)
		return describer{}.first(diags)
	}
	for _, file := range l.target.varFiles {
		name := path.Join(l.dir, file.text)
		data, err := l.tree.Read(name, syntax.MaxFileSize)
		if err != nil {
			return l.config.errorAt(file.at, "cannot read the variable file %s: %v", name, tree.Cause(err))
		}
		if err := add(&v.target, VarFile{name, data}); err != nil {
			return err
		}
	}
	v.target = append(v.target, l.target.vars)
	fmt.Fprintf(sum, "%q", l.env)
	fmt.Fprintf(sum, "%q %q %q", l.target.Name, l.target.varsText, l.opts.Vars)
	for _, file := range l.opts.VarFiles {
		if err := add(&v.flags, file); err != nil {
			return err
		}
	}
	flags := jobspec.Values{Origin: "--var", ByName: map[string]jobspec.Value{}}
	for _, pair := range l.opts.Vars {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return errors.New("a --var has no equals sign after its name; write it like --var image=web:2")
		}
		flags.ByName[name] = jobspec.Value{Text: text}
	}
	v.flags, v.sum = append(v.flags, flags), sum.Sum(nil)
	return nil
}

// An ownFile is a variable file beside a jobspec.
type ownFile struct {
	VarFile
	err error
}

func (l *loader) readOwnValues(u *unit) []ownFile {
	own := make([]ownFile, len(u.VarFiles))
	for i, name := range u.VarFiles {
		own[i].Name = name
		own[i].Data, own[i].err = l.tree.Read(name, syntax.MaxFileSize)
	}
	return own
}

// around returns all the values for one job, weakest first.
func (v *sharedValues) around(own []ownFile) ([]jobspec.Values, hcl.Diagnostics) {
	var all []jobspec.Values
	for _, f := range own {
		if f.err != nil {
			return nil, syntax.Errorf(syntax.Whole(f.Name), "cannot read the variable file: %v", tree.Cause(f.err))
		}
		values, diags := jobspec.ParseValues(f.Name, f.Data)
		if diags != nil {
			return nil, diags
		}
		values.Strict = true
		all = append(all, values)
	}
	return v.between(all), nil
}

// between puts a job's own values in their place among the shared ones.
func (v *sharedValues) between(own []jobspec.Values) []jobspec.Values {
	return slices.Concat([]jobspec.Values{v.environment}, v.target, own, v.flags)
}

// check looks for values that no job takes. In a flag that is an error. In a target or in
// var_files it is a warning, or removing the last job that uses one would stop all the others.
func (v *sharedValues) check(units []*unit, p *Project, allowUnused bool) error {
	declared := declaredVariables(units)
	for i, values := range slices.Concat(v.flags, v.target, offeredValues(units)) {
		for _, name := range slices.Sorted(maps.Keys(values.ByName)) {
			if declared[name] || slices.ContainsFunc(units, func(u *unit) bool { return u.mayDeclare(name) }) {
				continue
			}
			at := values.ByName[name].At
			e := &Error{File: at.Filename, Line: at.Start.Line}
			e.Message = fmt.Sprintf("no job declares the variable %q that %s sets%s", name, values.Origin, syntax.Suggest(name, maps.Keys(declared)))
			if i < len(v.flags) && !allowUnused {
				return e
			}
			p.Warnings = append(p.Warnings, e)
		}
	}
	return nil
}

func declaredVariables(units []*unit) map[string]bool {
	declared := map[string]bool{}
	for _, u := range units {
		for _, name := range u.declared {
			declared[name] = true
		}
	}
	return declared
}

// mayDeclare reports whether a file that is too broken to tell mentions a variable.
func (u *unit) mayDeclare(name string) bool {
	if u.unknownVariables {
		return true
	}
	return u.spec == nil && u.declared == nil && strings.Contains(u.unparsed, name)
}
