package cli

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/internal/text/words"
	"github.com/jobctl/jobctl/spec"
)

// Messages suggest commands in backticks, and know nothing of the run's flags. hints adds
// those that lead to the same project, values and cluster, so that a command works as pasted.
type hints struct {
	// flags holds each flag's name, and how it is typed.
	flags func() []typedFlag
	// commands holds the flags that each command takes, and whether it takes a job.
	commands map[string]commandShape
	// namespace is the one that the run chose, if any.
	namespace string
	project   *spec.Project
}

type typedFlag struct{ name, text string }

type commandShape struct {
	flags    map[string]bool
	takesJob bool
}

var (
	// A token is secret, and --job would narrow a command that is about something else.
	neverCarried = []string{"token", "job"}
	// What sync prints is pasted on another machine, which has its own files and way to Nomad.
	carriedBySync = []string{"target", "repo", "ref", "path", "var", "var-file", "allow-env", "namespace", "region"}
	// The nomad CLI has these too.
	carriedToNomad = []string{"address", "region", "ca-cert", "ca-path", "client-cert", "client-key", "tls-server-name", "tls-skip-verify"}
)

// newHints returns the hints of a running command. The project may be nil.
func newHints(cmd *cobra.Command, project *spec.Project) *hints {
	h := &hints{commands: map[string]commandShape{}, project: project, namespace: os.Getenv("NOMAD_NAMESPACE")}
	for _, c := range cmd.Root().Commands() {
		shape := commandShape{flags: map[string]bool{}, takesJob: strings.Contains(c.Use, "JOB")}
		c.Flags().VisitAll(func(f *pflag.Flag) { shape.flags[f.Name] = true })
		h.commands[c.Name()] = shape
	}
	if f := cmd.Flags().Lookup("namespace"); f != nil {
		h.namespace = cmp.Or(f.Value.String(), h.namespace)
	}
	if project != nil {
		h.namespace = cmp.Or(project.Target.Namespace, h.namespace)
	}
	h.flags = sync.OnceValue(func() []typedFlag { return h.carried(cmd) })
	return h
}

func (h *hints) carried(cmd *cobra.Command) (flags []typedFlag) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		for _, value := range carriedValues(cmd, f) {
			flags = append(flags, typedFlag{f.Name, h.typed(f, value)})
		}
	})
	return flags
}

func carriedValues(cmd *cobra.Command, f *pflag.Flag) []string {
	heading := strings.Join(f.Annotations[headingAnnotation], "")
	list, isList := f.Value.(pflag.SliceValue)
	switch {
	case !slices.Contains([]string{sourceHeading, gitHeading, connectionHeading}, heading), slices.Contains(neverCarried, f.Name):
		return nil
	case cmd.Name() == "sync" && !slices.Contains(carriedBySync, f.Name):
		return nil
	case f.Name == "target" && f.Value.String() == "":
		return strings.Fields(os.Getenv("JOBCTL_TARGET"))
	case !f.Changed:
		return nil
	case isList:
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}

func (h *hints) typed(f *pflag.Flag, value string) string {
	switch {
	case f.Value.Type() == "bool":
		return "--" + f.Name + "=" + value
	case f.Name == "directory":
		return "-C " + shellValue(value)
	case f.Name == "var":
		return "--var " + h.variable(value)
	case f.Name == "repo" || f.Name == "address":
		value = withoutCredentials(value)
	}
	return "--" + f.Name + " " + shellValue(value)
}

var (
	plainValue   = regexp.MustCompile(`^[\w./:@,+-][\w./:@,+=-]*$`)
	notShellName = regexp.MustCompile(`\W`)
)

func shellValue(value string) string {
	if plainValue.MatchString(value) {
		return value
	}
	return words.ShellWord(value)
}

func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return address
	}
	if u.Scheme == "ssh" {
		u.User = url.User(u.User.Username())
	} else {
		u.User = nil
	}
	return u.String()
}

// variable leaves a value that may be secret to a variable of the shell, which refuses to
// run the command until that is set.
func (h *hints) variable(pair string) string {
	name, value, ok := strings.Cut(pair, "=")
	if !ok {
		name = "name"
	}
	if ok && h.showable(name, value) {
		return shellValue(pair)
	}
	return words.ShellWord(name) + `="${` + notShellName.ReplaceAllString(name, "_") + `:?}"`
}

func (h *hints) showable(name, value string) bool {
	// A job that did not load cannot show that it puts the value where secrets go.
	if h.project == nil || len(h.project.Errors) > 0 || strings.ContainsAny(value, "`\r\n") {
		return false
	}
	var jobs []*api.Job
	for _, s := range slices.Concat(h.project.Specs, h.project.Others) {
		if consul, vault := s.Tokens(); value != "" && strings.Contains(consul+vault, value) {
			return false
		}
		jobs = append(jobs, s.Job)
	}
	secrets := redact.New(h.project.Sensitive).With(jobs...)
	return secrets.Value(name, value) == value && secrets.Text(value) == value && !secrets.HeldAsSecret(value, jobs...)
}

var (
	jobctlCommand = regexp.MustCompile("`jobctl ([a-z]+)((?:\\\\'|[^`'\n]|'[^']*')*)`")
	nomadCommand  = regexp.MustCompile("`nomad (?:job|var|alloc|deployment|volume) [a-z]+(?: [^`\n]*)?`")
	// bareJob is a job's name without a namespace, at the end of a command.
	bareJob = regexp.MustCompile(` ([a-z0-9_.][\w.-]*)$`)
)

// complete returns a message whose commands have the run's flags. A second call adds nothing.
func (h *hints) complete(message string) string {
	if h == nil || !strings.Contains(message, "`") {
		return message
	}
	message = jobctlCommand.ReplaceAllStringFunc(message, h.completeJobctl)
	return nomadCommand.ReplaceAllStringFunc(message, h.completeNomad)
}

func (h *hints) completeJobctl(command string) string {
	parts := jobctlCommand.FindStringSubmatch(command)
	name, arguments := parts[1], parts[2]
	shape := h.commands[name]
	var added string
	for _, f := range h.flags() {
		flag, _, _ := strings.Cut(strings.Fields(f.text)[0], "=")
		if shape.flags[f.name] && !hasFlag(arguments, flag) {
			added += " " + f.text
		}
	}
	if job := bareJob.FindStringSubmatch(arguments); shape.takesJob && job != nil && h.needsNamespace(arguments, job[1]) {
		arguments = strings.TrimSuffix(arguments, job[1]) + "default/" + job[1]
	}
	return "`jobctl " + name + arguments + added + "`"
}

func hasFlag(arguments, flag string) bool {
	return strings.Contains(arguments, " "+flag+" ") || strings.Contains(arguments, " "+flag+"=")
}

// needsNamespace reports whether the bare ID of a job in the default namespace could mean another.
func (h *hints) needsNamespace(arguments, id string) bool {
	// The last word of a command that has been completed is a flag's value.
	if slices.ContainsFunc(h.flags(), func(f typedFlag) bool { return strings.Contains(arguments, " "+f.text) }) {
		return false
	}
	var namespaces []string
	if h.project != nil {
		for _, s := range slices.Concat(h.project.Specs, h.project.Others) {
			if s.ID == id {
				namespaces = append(namespaces, s.Namespace)
			}
		}
	}
	elsewhere := func(namespace string) bool { return namespace != "" && namespace != "default" && namespace != "*" }
	return elsewhere(h.namespace) || slices.ContainsFunc(namespaces, elsewhere)
}

// completeNomad puts the flags first, since the nomad CLI takes none after an argument.
func (h *hints) completeNomad(command string) string {
	parts := strings.SplitN(strings.Trim(command, "`"), " ", 4)
	typed := slices.Clone(parts[:3])
	for _, f := range h.flags() {
		if slices.Contains(carriedToNomad, f.name) && !hasFlag(command, "-"+f.name) {
			typed = append(typed, f.text[1:])
		}
	}
	return "`" + strings.Join(append(typed, parts[3:]...), " ") + "`"
}
