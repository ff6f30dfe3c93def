package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/aclpolicy"
	"github.com/jobctl/jobctl/internal/object/namespace"
	"github.com/jobctl/jobctl/internal/object/nodepool"
	"github.com/jobctl/jobctl/internal/object/variable"
	"github.com/jobctl/jobctl/internal/object/volume"
	"github.com/jobctl/jobctl/internal/text/redact"
)

// An Object is one imported object.
type Object struct {
	Data []byte
	// Settings is what jobctl.hcl needs for it, or "".
	Settings string
	Warnings []string
}

// RenderObject returns the file of an object that has a Body. That of a Variable is in the clear,
// and has the keys of a SOPS file.
func RenderObject(live *object.Live, r *redact.Redactor) (o Object, err error) {
	var fields object.Fields
	switch body := live.Body.(type) {
	case namespace.Body:
		o.Data, fields = aligned(body.Describe().Text()), body.Describe().Fields()
	case nodepool.Body:
		o.Data, fields = body.File(), body.Describe().Fields()
	case aclpolicy.Body:
		o.Data = []byte(body.Rules)
		o.Settings, err = policyBlock(body)
	case volume.Host:
		o.Data, fields = aligned(body.Portable().Describe().Text()), body.Describe().Fields()
	case volume.CSI:
		o.Data, fields = aligned(body.Describe().Text()), body.Describe().Fields()
		o.Warnings = []string{"Nomad returns neither secrets nor mount_flags; if the volume has any, add them before you change the file"}
	default:
		o.Data, err = variableFile(live)
	}
	r = cmp.Or(r, redact.New(nil))
	for _, field := range object.Changes(nil, fields) {
		if name := field.Path[strings.LastIndex(field.Path, ".")+1:]; r.Value(name, field.New) != field.New {
			o.Warnings = append(o.Warnings, field.Path+" looks secret; check it before you commit")
		}
	}
	return o, err
}

func aligned(hcl []byte) []byte { return hclwrite.Format(hcl) }

func variableFile(live *object.Live) ([]byte, error) {
	data, err := json.MarshalIndent(struct {
		Path      string            `json:"path"`
		Namespace string            `json:"namespace"`
		Items     map[string]string `json:"items"`
	}{live.Name, live.Namespace, variable.Items(&object.Object{Body: live.Body})}, "", "  ")
	return append(data, '\n'), err
}

func policyBlock(policy aclpolicy.Body) (string, error) {
	w := policy.Workload()
	if w.Namespace != "" && w.Job == "" {
		return "", fmt.Errorf("it is bound to all of namespace %s, and a policy block can name only a job", w.Namespace)
	}
	file := hclwrite.NewFile()
	body, fields := file.Body().AppendNewBlock("policy", []string{policy.Name}).Body(), policy.Fields()
	for _, name := range []string{"description", "job", "group", "task"} {
		if fields[name] != "" {
			body.SetAttributeValue(name, cty.StringVal(fields[name]))
		}
	}
	if len(body.Attributes()) == 0 {
		return "", nil
	}
	return string(file.Bytes()), nil
}

// ObjectPath returns a name for an object's file that one of the globs matches, or "". The
// name has the extension, unless it is one of HCL's and a glob asks for another.
func ObjectPath(k object.Key, extension string, globs []string) string {
	stem := safeName(k.Name)
	switch k.Kind {
	case object.Policy:
		stem = k.Name
	case object.Variable:
		parts := strings.Split(k.Name, "/")
		for i, part := range parts {
			parts[i] = safeName(part)
		}
		stem = path.Join(parts...)
	}
	if k.Namespace != "" && k.Namespace != "default" {
		stem = safeName(k.Namespace) + "/" + stem
	}
	// No part has a dot, so the flat name is as much the object's own.
	flat := strings.ReplaceAll(stem, "/", ".")
	for _, glob := range globs {
		folder, pattern := doublestar.SplitPattern(glob)
		names := []string{stem + extension, flat + extension}
		if _, ending, ok := strings.Cut(path.Base(pattern), "*."); ok && extension == ".hcl" && !strings.HasSuffix(ending, "json") {
			names = append(names, stem+"."+ending, flat+"."+ending)
		}
		for _, name := range names {
			if name = path.Join(folder, name); doublestar.MatchUnvalidated(glob, name) {
				return name
			}
		}
	}
	return ""
}
