package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	// Secret wherever they stand in a word, as in DBPASSWORDFILE.
	secretStems = []string{"password", "passwd", "passphrase", "passcode", "secret", "credential", "apikey", "accesskey", "privatekey"}
	// Secret at the end of a word, as in SSHKEY, but not in KEYBOARD.
	secretEndings = []string{"token", "key", "pass", "pwd", "cred"}
	// Secret as the last word only: BASIC_AUTH is, AUTH_URL is not.
	secretLastWords = set("auth basicauth masterauth authorization bearer cookie salt pepper psk pw jwt pat sig signature encrypt")
	// Ordinary words that the lists above would catch.
	ordinaryWords = set(`monkey donkey turkey hockey jockey whiskey hotkey turnkey lackey mickey valkey sankey
		bypass compass surpass overpass underpass trespass encompass multipass oldpwd sacred secretary secretariat passwordless`)
	// The shell's working directory, and nginx's directives that name an upstream.
	ordinaryNames = set("PWD proxy_pass fastcgi_pass uwsgi_pass scgi_pass grpc_pass memcached_pass")
)

// Secret reports whether a value with this name should be hidden. It reads the
// name as words, so apiKey and DBPASSWORD are secret and keyboard is not.
func (r *Redactor) Secret(name string) bool {
	if r == nil || r.valuesOnly || name == "" {
		return false
	}
	if r.listed(name) {
		return true
	}
	all := words(name)
	// What follows an exception's name in a log, such as KeyError, is why the task crashed.
	if len(all) == 0 || ordinaryNames[name] || strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception") {
		return false
	}
	return secretLastWords[all[len(all)-1]] || slices.ContainsFunc(all, secretWord) || secretStem(strings.Join(all, ""), all)
}

func (r *Redactor) listed(name string) bool {
	return slices.ContainsFunc(r.globs, func(glob string) bool {
		// A malformed glob still names itself.
		matched, _ := doublestar.Match(glob, flat(name))
		return matched || glob == flat(name)
	})
}

// flat prepares a name or a glob for a match that ignores case, and in which a slash is no separator.
func flat(s string) string { return strings.ToLower(strings.ReplaceAll(s, "/", "\x00")) }

func secretWord(word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return !ordinaryWords[word] && !ordinaryWords[singular] && slices.ContainsFunc(secretEndings, func(ending string) bool {
		return strings.HasSuffix(word, ending) || strings.HasSuffix(singular, ending)
	})
}

// secretStem looks across word boundaries, which odd capitals (PassWord) misplace.
func secretStem(joined string, all []string) bool {
	for _, word := range all {
		if ordinaryWords[word] {
			joined = strings.Replace(joined, word, " ", 1)
		}
	}
	return slices.ContainsFunc(secretStems, func(stem string) bool { return strings.Contains(joined, stem) })
}

// words splits a name, in lower case, at all but letters and where a capital starts a word.
func words(name string) []string {
	var out []string
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		runes, start := []rune(part), 0
		for i := 1; i < len(runes); i++ {
			nextLower := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
			if unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || nextLower) {
				out = append(out, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
		out = append(out, strings.ToLower(string(runes[start:])))
	}
	return out
}

func set(list string) map[string]bool {
	out := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		out[word] = true
	}
	return out
}
