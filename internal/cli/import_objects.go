package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/spf13/cobra"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/cli/importer"
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/cluster/objects"
	"github.com/jobctl/jobctl/internal/loaded"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/nodepool"
	"github.com/jobctl/jobctl/internal/report"
	"github.com/jobctl/jobctl/internal/text/words"
)

// objectImportFlags say which objects import writes, and how it writes Variables.
type objectImportFlags struct {
	kinds     []string
	encryptTo []string
	plain     bool
}

func (f *objectImportFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.kinds, "objects", nil, "also write these `KINDS`, named as in a manage block, or all")
	cmd.Flags().StringSliceVar(&f.encryptTo, "encrypt-to", nil, "write Variables as SOPS files for this age `RECIPIENT`")
	cmd.Flags().BoolVar(&f.plain, "plain-variables", false, "write Variables with their values in the clear")
	cmd.MarkFlagsMutuallyExclusive("encrypt-to", "plain-variables")
}

// asked returns the kinds that --objects names.
func (f *objectImportFlags) asked() (kinds []object.Kind, err error) {
	for _, name := range f.kinds {
		switch i := slices.IndexFunc(object.Kinds, func(k object.Kind) bool { return k.Setting() == name }); {
		case name == "all":
			kinds = append(kinds, object.Kinds...)
		case i >= 0:
			kinds = append(kinds, object.Kinds[i])
		default:
			return nil, fmt.Errorf("--objects takes namespaces, node_pools, policies, variables, volumes or all, and not %q", name)
		}
	}
	return kinds, nil
}

// defaultFolders holds the files of a kind that no manage block lists yet.
var defaultFolders = map[object.Kind]string{
	object.Namespace: "cluster/namespaces",
	object.NodePool:  "cluster/pools",
	object.Policy:    "cluster/policies",
	object.Variable:  "secrets",
	object.Volume:    "volumes",
}

// An objectImport writes live objects into a project, one by one.
type objectImport struct {
	objectImportFlags
	workspace *workspace
	project   *object.Project
	region    *objects.Region
	out       *report.Import
	// into is the folder for new kinds, from the project's.
	into string

	// unlisted holds the globs, and settings the blocks, that jobctl.hcl needs for what was written.
	unlisted map[object.Kind]string
	settings []string
}

// importObjects writes the kinds that are asked for and, if all jobs are, those that manage lists.
func (o *importOptions) importObjects(ctx context.Context, w *workspace, into string, allJobs bool, out *report.Import) error {
	asked, err := o.objects.asked()
	if err != nil {
		return err
	}
	project := loaded.Of(w.source.Project).Objects
	if project == nil {
		project = &object.Project{Region: w.scope.Region}
	}
	im := &objectImport{
		objectImportFlags: o.objects, workspace: w, project: project, out: out,
		region: objects.NewRegion(nomad.New(w.client), project.Region), unlisted: map[object.Kind]string{},
	}
	if im.into, err = filepath.Rel(filepath.Clean(w.snapshot.Dir), into); err != nil {
		return err
	}
	for _, kind := range object.Kinds {
		managed := allJobs && len(project.Globs[kind]) > 0
		if !managed && !slices.Contains(asked, kind) {
			continue
		}
		if err = im.kind(ctx, kind); err != nil {
			break
		}
	}
	return errors.Join(err, im.addSettings())
}

func (im *objectImport) warn(file, format string, args ...any) {
	im.out.Warnings = append(im.out.Warnings, diff.Problem{File: file, Message: fmt.Sprintf(format, args...)})
}

// note reports what failed, and returns an error only if nothing more can succeed.
func (im *objectImport) note(ctx context.Context, what string, err error) error {
	if errors.Is(err, nomad.ErrUnavailable) || ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	if err != nil {
		im.out.Errors = append(im.out.Errors, problemOf(fmt.Errorf("%s: %w", what, err)))
	}
	return nil
}

func (im *objectImport) kind(ctx context.Context, kind object.Kind) error {
	listed, err := im.region.Stores[kind].List(ctx)
	if errors.Is(err, nomad.ErrNoACLs) {
		return nil
	}
	if err == nil && kind == object.Variable {
		// Only its record tells the file of a Variable whose path is encrypted.
		err = im.region.Ledger.Load(ctx)
	}
	if err != nil {
		return im.note(ctx, kind.Setting(), err)
	}
	listed = slices.DeleteFunc(listed, func(live *object.Live) bool { return !im.worthAFile(live) })
	slices.SortFunc(listed, func(a, b *object.Live) int { return a.Compare(b.Key) })
	skipped := 0
	for i, live := range listed {
		switch file := im.fileOf(live.Key); {
		case i > 0 && listed[i-1].Key == live.Key:
			im.warn("", "there is more than one %s; a project can hold only one of them", live.Key)
		case file != "":
			im.add(live.Key, file, report.FromProject)
		case kind == object.Variable && !im.plain && len(im.encryptTo) == 0:
			skipped++
		default:
			if err := im.note(ctx, live.String(), im.write(ctx, live)); err != nil {
				return err
			}
		}
	}
	if skipped > 0 {
		im.warn("", "%s not written; encrypt the values with --encrypt-to AGE_RECIPIENT, or write them in the clear with --plain-variables",
			words.Count(skipped, "Variable was", "Variables were"))
	}
	return nil
}

// worthAFile leaves out what Nomad makes itself, and what is outside the chosen namespace.
func (im *objectImport) worthAFile(live *object.Live) bool {
	chosen := func(namespace string) bool {
		scope := im.workspace.scope.Namespace
		return scope == "" || scope == nomad.AllNamespaces || scope == namespace
	}
	switch live.Kind {
	case object.Namespace:
		untouched := live.Name == "default" && live.Index == live.Created
		return chosen(live.Name) && !untouched
	case object.NodePool:
		return !nodepool.BuiltIn(live.Name)
	case object.Policy:
		return true
	}
	return chosen(live.Namespace)
}

// fileOf returns the project's file for an object, or "".
func (im *objectImport) fileOf(k object.Key) string {
	for _, o := range im.project.Objects {
		if o.Key == k {
			return o.File
		}
	}
	record, _ := im.region.Ledger.Record(k)
	for _, o := range im.project.Objects {
		if o.Name == "" && o.File == record.File {
			return o.File
		}
	}
	return ""
}

func (im *objectImport) add(k object.Key, file string, from report.Origin) {
	im.out.Objects = append(im.out.Objects, report.ImportedObject{ObjectKey: diff.ObjectKey(k), File: file, From: from})
}

func (im *objectImport) write(ctx context.Context, live *object.Live) (err error) {
	k := live.Key
	if live.Body == nil {
		if live, err = im.region.Stores[k.Kind].Read(ctx, k, nil); live == nil {
			return err
		}
	}
	rendered, err := importer.RenderObject(live, redactorOf(im.workspace.source.Project, false))
	if err != nil {
		return err
	}
	file, extension := importer.File{Data: rendered.Data}, ".hcl"
	if k.Kind == object.Variable && im.plain {
		extension = ".json"
		rendered.Warnings = append(rendered.Warnings, "it holds its values in the clear; encrypt it before you commit")
	} else if k.Kind == object.Variable {
		extension = ".sops.yaml"
		if file.Data, err = objects.Encrypt(ctx, file.Data, im.encryptTo); err != nil {
			return err
		}
	}
	newGlob := ""
	if file.Path = importer.ObjectPath(k, extension, im.project.Globs[k.Kind]); file.Path == "" {
		newGlob = path.Join(filepath.ToSlash(im.into), defaultFolders[k.Kind], "**")
		file.Path = importer.ObjectPath(k, extension, []string{newGlob})
	}
	if err := importer.Write(im.folder(), importer.Result{Files: []importer.File{file}, Private: extension == ".json"}); err != nil {
		return err
	}
	if newGlob != "" {
		im.unlisted[k.Kind] = newGlob
	}
	if rendered.Settings != "" {
		im.settings = append(im.settings, rendered.Settings)
	}
	name := path.Join(im.workspace.snapshot.Dir, file.Path)
	for _, warning := range rendered.Warnings {
		im.warn(name, "%s", warning)
	}
	im.add(k, name, report.FromJob)
	return nil
}

func (im *objectImport) folder() string {
	return filepath.Join(im.workspace.snapshot.Root, im.workspace.snapshot.Dir)
}

// addSettings appends to jobctl.hcl what the new files need. Without its block, an apply
// would take a policy away from its job.
func (im *objectImport) addSettings() error {
	blocks := im.settings
	if len(im.unlisted) > 0 {
		manage := "manage {\n"
		for _, kind := range slices.Sorted(maps.Keys(im.unlisted)) {
			manage += fmt.Sprintf("%s = [%q]\n", kind.Setting(), im.unlisted[kind])
		}
		blocks = slices.Insert(blocks, 0, string(hclwrite.Format([]byte(manage+"}\n"))))
	}
	if len(blocks) == 0 {
		return nil
	}
	const name = "jobctl.hcl"
	shown, text := path.Join(im.workspace.snapshot.Dir, name), strings.Join(blocks, "\n")
	if err := importer.Append(im.folder(), name, text); err != nil {
		return fmt.Errorf("%w; add this to %s by hand:\n\n%s", err, shown, text)
	}
	if target := im.workspace.source.Project.Target.Name; target != "" {
		im.warn(shown, "%s added at its end, for every target; move what is only for %s into its target block", words.Count(len(blocks), "block was", "blocks were"), target)
	}
	im.out.Settings = shown
	return nil
}
