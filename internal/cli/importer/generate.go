package importer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
)

// generate writes a job as HCL, by the tags of package api that also serve to read it.
func generate(live *api.Job) []byte {
	job := compare.AsWritten(live)
	hoistUpdate(job)
	var file body
	file.block("job", func(b *body) { b.fields(reflect.ValueOf(job).Elem()) }, *live.ID)
	return hclwrite.Format([]byte(file.String()))
}

// hoistUpdate joins the halves of a job's update block. A server keeps its pace
// with the job, and the rest only in the groups.
func hoistUpdate(job *api.Job) {
	if job.Update == nil || len(job.TaskGroups) == 0 {
		return
	}
	u := job.TaskGroups[0].Update
	if u == nil || u.Stagger != nil || u.MaxParallel != nil ||
		slices.ContainsFunc(job.TaskGroups, func(g *api.TaskGroup) bool { return !reflect.DeepEqual(g.Update, u) }) {
		return
	}
	job.Update.Merge(u)
	for _, g := range job.TaskGroups {
		g.Update = nil
	}
}

// A body is the inside of a block. hclwrite.Format indents it, but for heredocs.
type body struct {
	depth              int
	attributes, blocks []string
}

func (b *body) String() string {
	parts := b.blocks
	if len(b.attributes) > 0 {
		parts = slices.Insert(parts, 0, strings.Join(b.attributes, ""))
	}
	return strings.Join(parts, "\n")
}

func (b *body) attribute(name, value string) {
	b.attributes = append(b.attributes, name+" = "+value+"\n")
}

func (b *body) block(name string, fill func(*body), labels ...string) {
	for _, label := range labels {
		name += " " + quote(label)
	}
	inner := body{depth: b.depth + 1}
	fill(&inner)
	text := inner.String()
	if text != "" {
		text = "\n" + text
	}
	b.blocks = append(b.blocks, fmt.Sprintf("%s {%s}\n", name, text))
}

// fields writes what a block of package api sets.
func (b *body) fields(v reflect.Value) {
	fields := slices.Collect(v.Type().Fields())
	slices.SortStableFunc(fields, func(a, b reflect.StructField) int { return cmp.Compare(rank(a), rank(b)) })
	for _, f := range fields {
		name, kind, _ := strings.Cut(f.Tag.Get("hcl"), ",")
		item := v.FieldByIndex(f.Index)
		switch {
		case name == "" || kind == "label":
		case kind == "block":
			b.blocksOf(name, item, v)
		case !unset(item) || (kind == "" && item.Kind() != reflect.Pointer):
			b.attribute(name, expression(item, b.depth))
		}
	}
}

// rank puts a task's config first, and the long blocks last.
func rank(f reflect.StructField) int {
	return map[string]int{"Config": -1, "Templates": 1, "Tasks": 1, "TaskGroups": 1}[f.Name]
}

func unset(v reflect.Value) bool {
	return v.IsZero() || ((v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0)
}

func (b *body) blocksOf(name string, v, parent reflect.Value) {
	switch {
	case unset(v):
	case v.Kind() == reflect.Pointer:
		b.structure(name, v.Elem(), parent)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			b.structure(name, reflect.Indirect(v.Index(i)), parent)
		}
	case v.Type().Elem().Kind() == reflect.Pointer:
		for _, key := range sortedKeys(v) {
			b.block(name, func(b *body) { b.fields(v.MapIndex(key).Elem()) }, key.String())
		}
	case plainKeys(v):
		b.block(name, func(b *body) { b.entries(v) })
	default:
		// Only env and meta may be written so; verification refuses the rest.
		b.attribute(name, expression(v, b.depth))
	}
}

func (b *body) structure(name string, v, parent reflect.Value) {
	var labels []string
	for f := range v.Type().Fields() {
		if strings.HasSuffix(f.Tag.Get("hcl"), ",label") {
			labels = append(labels, reflect.Indirect(v.FieldByIndex(f.Index)).String())
		}
	}
	if p, ok := v.Addr().Interface().(*api.ScalingPolicy); ok && parent.Type() == reflect.TypeFor[api.Task]() {
		labels, p.Type = []string{strings.TrimPrefix(p.Type, "vertical_")}, ""
	}
	b.block(name, func(b *body) { b.fields(v) }, labels...)
}

// entries writes a free-form block, where a list of objects is a repeated block.
func (b *body) entries(m reflect.Value) {
	for _, key := range sortedKeys(m) {
		name, v := key.String(), concrete(m.MapIndex(key))
		objects := objectsIn(v)
		switch {
		case v.Kind() == reflect.Map:
			b.attribute(name, "("+expression(v, b.depth)+")") // without them, it would be wrapped in a list
		case len(objects) > 0 && !slices.ContainsFunc(objects, func(o reflect.Value) bool { return !plainKeys(o) }):
			for _, object := range objects {
				b.block(name, func(b *body) { b.entries(object) })
			}
		case len(objects) == 1:
			b.attribute(name, expression(objects[0], b.depth))
		default:
			b.attribute(name, expression(v, b.depth))
		}
	}
}

// objectsIn returns the items of a list that holds nothing but objects.
func objectsIn(v reflect.Value) []reflect.Value {
	if v.Kind() != reflect.Slice {
		return nil
	}
	objects := make([]reflect.Value, v.Len())
	for i := range objects {
		if objects[i] = concrete(v.Index(i)); objects[i].Kind() != reflect.Map {
			return nil
		}
	}
	return objects
}
