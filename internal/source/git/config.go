package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

var byteOrderMark = []byte("\xef\xbb\xbf")

// readConfig merges the files that exist; a later one wins. It stays with the
// raw form because go-git's typed one refuses settings that Git accepts.
func readConfig(files ...string) (*config.Config, error) {
	merged := config.New()
	for _, file := range files {
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, byteOrderMark))).Decode(merged)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
	}
	return merged, nil
}

func checkFormat(gitDir string, cfg *config.Config) error {
	extensions := cfg.Section("extensions")
	if format := extensions.Option("objectformat"); format != "" && format != "sha1" {
		return fmt.Errorf("%s uses %s object names; jobctl reads only SHA-1 repositories", gitDir, format)
	}
	if format := extensions.Option("refstorage"); format != "" && format != "files" {
		return fmt.Errorf("%s keeps its refs as %s, which jobctl cannot read; run `git refs migrate --ref-format=files`", gitDir, format)
	}
	return nil
}

// originName names the remote "origin", or else the only remote.
func (r *repository) originName(root string) string {
	remotes := r.config.Section("remote").Subsections
	at := slices.IndexFunc(remotes, func(s *config.Subsection) bool { return s.Name == "origin" })
	if len(remotes) == 1 {
		at = 0
	}
	if at < 0 {
		return ""
	}
	urls := remotes[at].OptionAll("url")
	if len(urls) == 0 {
		return ""
	}
	url := urls[0]
	if strings.HasPrefix(url, ".") {
		url = filepath.Join(root, url)
	}
	from, err := parseRemote(url)
	if err != nil {
		return ""
	}
	return from.name()
}

func (r *repository) sparseSetting() bool {
	value := strings.ToLower(r.config.Section("core").Option("sparsecheckout"))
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
	if user, err := readConfig(filepath.Join(xdg, "git", "config"), filepath.Join(home, ".gitconfig")); file == "" && err == nil {
		file = user.Section("core").Option("excludesfile")
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(home, rest)
	}
	if file == "" {
		file = filepath.Join(xdg, "git", "ignore")
	}
	return []string{file, local}
}
