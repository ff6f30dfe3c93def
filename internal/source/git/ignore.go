package git

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRules reads a folder's .gitignore when a path in it is first asked
// about, so a large ignored tree is never walked. A file that cannot be read
// ignores nothing, as in Git.
type ignoreRules struct {
	files fs.FS
	outer []ignoreRule

	mu      sync.Mutex
	folders map[string]ignoreFolder
}

type ignoreFolder struct {
	ignored bool // nothing below an ignored folder can be taken back in
	rules   []ignoreRule
}

// ignoreRule is one line of an ignore file. go-git's own matcher also matches
// everything below a folder, which makes "!dir/" take back in what Git ignores.
type ignoreRule struct {
	prefix  string // the folder of its file, with a final slash unless it is the root
	glob    string
	negated bool
	dirOnly bool
}

func newIgnoreRules(files fs.FS, excludeFiles []string) *ignoreRules {
	r := &ignoreRules{files: files, folders: map[string]ignoreFolder{}}
	for _, name := range excludeFiles {
		data, _ := os.ReadFile(name)
		r.outer = append(r.outer, parseIgnoreFile("", data)...)
	}
	return r
}

func (r *ignoreRules) match(name string, dir bool) bool {
	if name == "." || !fs.ValidPath(name) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.folder(path.Dir(name)).match(name, dir)
}

func (r *ignoreRules) folder(dir string) ignoreFolder {
	if known, ok := r.folders[dir]; ok {
		return known
	}
	f, prefix := ignoreFolder{rules: r.outer}, ""
	if dir != "." {
		parent := r.folder(path.Dir(dir))
		f, prefix = ignoreFolder{ignored: parent.match(dir, true), rules: parent.rules}, dir+"/"
	}
	if data, err := fs.ReadFile(r.files, prefix+".gitignore"); err == nil {
		f.rules = slices.Concat(f.rules, parseIgnoreFile(prefix, data))
	}
	r.folders[dir] = f
	return f
}

func (f ignoreFolder) match(name string, dir bool) bool {
	if f.ignored {
		return true
	}
	for _, rule := range slices.Backward(f.rules) {
		if (dir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, strings.TrimPrefix(name, rule.prefix)) {
			return !rule.negated
		}
	}
	return false
}

// Braces are plain characters to Git.
var escapeBraces = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func parseIgnoreFile(prefix string, data []byte) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.Lines(string(bytes.TrimPrefix(data, byteOrderMark))) {
		line = strings.TrimRight(line, " \r\n")
		if strings.HasSuffix(line, `\`) {
			line += " "
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{prefix: prefix}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		} else if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside, and not the folder itself
		}
		rule.glob = escapeBraces.Replace(strings.TrimPrefix(line, "/"))
		if doublestar.ValidatePattern(rule.glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}
