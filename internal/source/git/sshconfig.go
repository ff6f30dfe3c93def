package git

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxSSHIncludeDepth is OpenSSH's.
const maxSSHIncludeDepth = 16

var (
	sshLine     = regexp.MustCompile(`^\s*(\w+)[\s=]+(.*)`)
	sshArgument = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	sshQuotes   = strings.NewReplacer(`"`, "", "'", "")
)

// sshConfig is what OpenSSH's configuration says about one host. The first value wins.
// The libraries for this file give up on all of it at a Match line that they do not know.
type sshConfig struct {
	hostname, port, user string
	// warning names a Match block that might have set one of them, and was skipped.
	warning string
	// proxied says that ssh would connect through a ProxyJump or ProxyCommand.
	proxied bool

	alias, localUser string
}

// A block is the Host or Match line under which a setting stands.
type block struct {
	applies bool
	// unknown names a Match line that only ssh can judge.
	unknown string
}

// readSSHConfig looks up a host as it is written in a URL, whose user may be "".
func readSSHConfig(alias, urlUser string) sshConfig {
	c := sshConfig{alias: alias, user: urlUser}
	// ssh goes by the account's home folder, which need not be $HOME.
	var homes []string
	if account, err := user.Current(); err == nil {
		c.localUser, homes = account.Username, []string{account.HomeDir}
	}
	if home, err := os.UserHomeDir(); err == nil {
		homes = slices.Compact(append(homes, home))
	}
	for _, home := range homes {
		dir := filepath.Join(home, ".ssh")
		c.read(filepath.Join(dir, "config"), dir, block{applies: true}, 0)
	}
	c.read("/etc/ssh/ssh_config", "/etc/ssh", block{applies: true}, 0)
	c.hostname = cmp.Or(c.hostname, alias)
	return c
}

// read takes in one file. Its relative includes start from dir, and it stands under outer.
func (c *sshConfig) read(file, dir string, outer block, depth int) {
	data, _ := os.ReadFile(file) // ssh too does without a file that it cannot read
	current := outer
	for i, line := range strings.Split(strings.TrimPrefix(string(data), string(byteOrderMark)), "\n") {
		keyword, args := splitSSHLine(line)
		switch keyword {
		case "host":
			current = block{applies: matchesPatterns(c.alias, args), unknown: outer.unknown}
		case "match":
			applies, unknown := c.match(args)
			current = block{applies: applies, unknown: outer.unknown}
			if unknown != "" {
				current.unknown = fmt.Sprintf("%s:%d: `Match %s`", file, i+1, unknown)
			}
		case "include":
			if current.applies && depth < maxSSHIncludeDepth {
				for _, included := range sshIncludes(args, dir) {
					c.read(included, dir, current, depth+1)
				}
			}
		case "hostname":
			c.set(&c.hostname, strings.ReplaceAll(args[0], "%h", c.alias), current)
		case "port":
			c.set(&c.port, args[0], current)
		case "user":
			c.set(&c.user, args[0], current)
		case "proxyjump", "proxycommand":
			c.proxied = c.proxied || (current.applies && args[0] != "none")
		}
	}
}

func (c *sshConfig) set(field *string, value string, under block) {
	switch {
	case !under.applies || *field != "":
	case under.unknown == "":
		*field = value
	case c.warning == "":
		c.warning = fmt.Sprintf("%s is not evaluated, so the HostName, Port and User under it are ignored; if %s needs them, put them under `Host %[2]s`", under.unknown, c.alias)
	}
}

// match judges a Match line by the criteria that it knows, and returns one that it does not.
// The command of `Match exec` is never run.
func (c *sshConfig) match(args []string) (applies bool, unknown string) {
	subjects := map[string]string{
		"host": cmp.Or(c.hostname, c.alias), "originalhost": c.alias,
		"user": cmp.Or(c.user, c.localUser), "localuser": c.localUser,
	}
	for len(args) > 0 {
		word, patterns, joined := strings.Cut(args[0], "=")
		args = args[1:]
		criterion, negated := strings.CutPrefix(strings.ToLower(word), "!")
		takesPatterns := !slices.Contains([]string{"all", "canonical", "final"}, criterion)
		if takesPatterns && !joined && len(args) > 0 {
			patterns, args = args[0], args[1:]
		}
		subject, known := subjects[criterion]
		if !known && criterion != "all" {
			unknown = criterion
			continue
		}
		holds := criterion == "all" || matchesPatterns(subject, strings.Split(patterns, ","))
		if holds == negated {
			return false, ""
		}
	}
	return true, unknown
}

func matchesPatterns(name string, patterns []string) bool {
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		matches, _ := path.Match(pattern, name)
		if matches && negated {
			return false
		}
		found = found || matches
	}
	return found
}

// splitSSHLine returns a keyword in lower case and at least one argument, or nothing.
func splitSSHLine(line string) (keyword string, args []string) {
	parts := sshLine.FindStringSubmatch(line)
	if parts == nil {
		return "", nil
	}
	for _, arg := range sshArgument.FindAllString(parts[2], -1) {
		if arg[0] == '#' {
			break
		}
		args = append(args, sshQuotes.Replace(arg))
	}
	if len(args) == 0 {
		return "", nil
	}
	return strings.ToLower(parts[1]), args
}

func sshIncludes(patterns []string, dir string) []string {
	var files []string
	for _, pattern := range patterns {
		if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			pattern = filepath.Join(filepath.Dir(dir), rest)
		} else if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		found, _ := filepath.Glob(pattern)
		files = append(files, found...)
	}
	return files
}
