package spec

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/jobctl/jobctl/internal/job/identity"
	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec/internal/jobspec"
)

func (l *loader) identities(units []*unit) *identity.Project {
	var jobs []identity.Job
	for _, u := range units {
		if s := u.spec; s != nil {
			jobs = append(jobs, identity.Job{
				File: u.Name, Region: s.Region, Namespace: s.Namespace, ID: s.ID, Inputs: u.identity,
				CallersNamespace: u.callersNamespace, CallersRegion: deref(s.Job.Region) == "" && l.target.Region == "",
			})
		}
	}
	caller := identity.Caller{Dir: l.dir, Namespace: cmp.Or(l.opts.Namespace, "default"), Region: l.opts.Region, Values: l.callersValues()}
	caller.ReadIgnored = l.tree.ReadIgnored.Load()
	return identity.NewProject(caller, declaredVariables(units), jobs)
}

// plainValue is the shape of a name. Anything else may hide a secret.
var plainValue = pattern.Lazy(`^[\w./-]{0,64}$`)

// callersValues returns the values that do not come from Git.
func (l *loader) callersValues() map[string]identity.Value {
	values, secrets := map[string]identity.Value{}, redact.New(l.config.sensitive)
	add := func(from jobspec.Values, fromEnvironment bool) {
		for name, v := range from.ByName {
			text := textOf(v)
			secret := !plainValue().MatchString(text) || secrets.Secret(name) || secrets.Text(text) != text
			values[name] = identity.Value{Text: text, File: v.At.Filename, FromEnvironment: fromEnvironment, Secret: secret}
		}
	}
	add(l.values.environment, true)
	for _, flags := range l.values.flags {
		add(flags, false)
	}
	if len(l.opts.AllowRead) > 0 {
		values[identity.OutsideFiles] = identity.Value{Secret: true}
	}
	if len(l.env) > 0 {
		values[identity.Environment] = identity.Value{Secret: true}
	}
	return values
}

// textOf spells a value alike, whether a file or --var gave it.
func textOf(v jobspec.Value) string {
	if v.Value == cty.NilVal {
		return v.Text
	}
	if text, err := convert.Convert(v.Value, cty.String); err == nil && !text.IsNull() {
		return text.AsString()
	}
	return v.Value.GoString()
}
