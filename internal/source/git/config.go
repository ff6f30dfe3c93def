package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/config"
)

var byteOrderMark = []byte("\xef\xbb\xbf")

// maxIncludeDepth is Git's.
const maxIncludeDepth = 10

// readConfig merges the files that exist, and those that they include; a later one wins.
func readConfig(gitDir string, files ...string) (*config.Config, error) {
	merged := config.New()
	for _, file := range files {
		if err := mergeConfig(merged, gitDir, file, 0); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func mergeConfig(merged *config.Config, gitDir, file string, depth int) error {
	data, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case depth > maxIncludeDepth:
		return fmt.Errorf("%s is included more than %d levels deep; check for a circle of include.path", file, maxIncludeDepth)
	}
	settings, err := parseConfig(string(data))
	if err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	for _, s := range settings {
		merged.AddOption(s.section, s.subsection, s.key, s.value)
		if !s.includes(gitDir, file) {
			continue
		}
		included := expandHome(s.value)
		if !filepath.IsAbs(included) {
			included = filepath.Join(filepath.Dir(file), included)
		}
		if err := mergeConfig(merged, gitDir, included, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// includes reports whether a setting of file names another file that is to be read.
func (s setting) includes(gitDir, file string) bool {
	if s.key != "path" || s.value == "" {
		return false
	}
	if s.section != "includeif" {
		return s.section == "include"
	}
	condition, pattern, _ := strings.Cut(s.subsection, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if condition == "onbranch" {
		head, _ := os.ReadFile(filepath.Join(gitDir, "HEAD"))
		branch, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
		return attached && doublestar.MatchUnvalidated(pattern, branch)
	}
	pattern = expandHome(pattern)
	if strings.HasPrefix(pattern, "./") {
		pattern = filepath.Join(filepath.Dir(file), pattern)
	} else if !filepath.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	pattern, gitDir = filepath.ToSlash(pattern), filepath.ToSlash(gitDir)
	switch condition {
	case "gitdir":
		return doublestar.MatchUnvalidated(pattern, gitDir)
	case "gitdir/i":
		return doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(gitDir))
	}
	return false
}

func expandHome(name string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(name, "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return name
}

const onlySHA1 = "jobctl reads only SHA-1 repositories"

func checkFormat(gitDir string, cfg *config.Config) error {
	extensions := cfg.Section("extensions")
	if format := extensions.Option("objectformat"); format != "" && format != "sha1" {
		return fmt.Errorf("%s uses %s object names; %s", gitDir, format, onlySHA1)
	}
	if format := extensions.Option("refstorage"); format != "" && format != "files" {
		return fmt.Errorf("%s keeps its refs as %s, which jobctl cannot read; run `git refs migrate --ref-format=files`", gitDir, format)
	}
	return nil
}

// origin describes the remote "origin", or else the only remote.
func (r *repository) origin(root string) origin {
	remotes := r.config.Section("remote").Subsections
	at := slices.IndexFunc(remotes, func(s *config.Subsection) bool { return s.Name == "origin" })
	if len(remotes) == 1 {
		at = 0
	}
	if at < 0 {
		return origin{}
	}
	urls := remotes[at].OptionAll("url")
	if len(urls) == 0 {
		return origin{}
	}
	url := urls[0]
	if strings.HasPrefix(url, ".") {
		url = filepath.Join(root, url)
	}
	from, err := parseRemote(url)
	if err != nil {
		return origin{}
	}
	return from.origin()
}

// switchedOn reads a switch of the section "core".
func (r *repository) switchedOn(key string) bool {
	value := strings.ToLower(r.config.Section("core").Option(key))
	return slices.Contains([]string{"true", "yes", "on", "1"}, value)
}

// excludeFiles lists the ignore files outside the working tree, weakest first.
func (r *repository) excludeFiles() []string {
	local := filepath.Join(r.commonDir, "info", "exclude")
	home, err := os.UserHomeDir()
	if err != nil {
		return []string{local}
	}
	xdg := os.Getenv("XDG_CONFIG_HOME")
	if xdg == "" {
		xdg = filepath.Join(home, ".config")
	}
	file := r.config.Section("core").Option("excludesfile")
	global := []string{filepath.Join(xdg, "git", "config"), filepath.Join(home, ".gitconfig")}
	if named := os.Getenv("GIT_CONFIG_GLOBAL"); named != "" {
		global = []string{named}
	}
	if user, err := readConfig(r.gitDir, global...); file == "" && err == nil {
		file = user.Section("core").Option("excludesfile")
	}
	if file == "" {
		file = filepath.Join(xdg, "git", "ignore")
	}
	return []string{expandHome(file), local}
}
