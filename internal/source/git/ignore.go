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
	// anyCase is core.ignoreCase, which Git sets on macOS and Windows.
	anyCase bool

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
	anyCase bool
}

func newIgnoreRules(files fs.FS, excludeFiles []string, anyCase bool) *ignoreRules {
	r := &ignoreRules{files: files, anyCase: anyCase, folders: map[string]ignoreFolder{}}
	for _, name := range excludeFiles {
		data, _ := os.ReadFile(name)
		r.outer = append(r.outer, r.parse("", data)...)
	}
	return r
}

func (r *ignoreRules) match(name string, dir bool) bool {
	if name == "." || !validPath(name) {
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
		f.rules = slices.Concat(f.rules, r.parse(prefix, data))
	}
	r.folders[dir] = f
	return f
}

func (f ignoreFolder) match(name string, dir bool) bool {
	if f.ignored {
		return true
	}
	for _, rule := range slices.Backward(f.rules) {
		if rule.matches(name, dir) {
			return !rule.negated
		}
	}
	return false
}

func (r ignoreRule) matches(name string, dir bool) bool {
	glob, name := r.glob, strings.TrimPrefix(name, r.prefix)
	if r.anyCase {
		glob, name = strings.ToLower(glob), strings.ToLower(name)
	}
	return (dir || !r.dirOnly) && doublestar.MatchUnvalidated(glob, name)
}

// toDoublestar translates a glob of Git's, where braces are plain characters and classes have names.
var toDoublestar = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z",
	"[:alnum:]", "0-9a-zA-Z", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t", "[:blank:]", " \t")

func (r *ignoreRules) parse(prefix string, data []byte) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.Lines(string(bytes.TrimPrefix(data, byteOrderMark))) {
		line = strings.TrimRight(line, " \r\n")
		if strings.HasSuffix(line, `\`) {
			line += " "
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{prefix: prefix, anyCase: r.anyCase}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		} else if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside, and not the folder itself
		}
		rule.glob = toDoublestar.Replace(strings.TrimPrefix(line, "/"))
		if doublestar.ValidatePattern(rule.glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}
