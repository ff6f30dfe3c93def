package redact

import (
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// hides reports whether a value is a secret by its name. The user's own list of names
// is taken at its word, also for a value that looks like a setting.
func (r *Redactor) hides(name, value string) bool {
	if !r.Secret(name) || harmless(value) {
		return false
	}
	return r.listed(name) || !setting(name, value)
}

var (
	reference = pattern.Lazy(`\{\{.*?\}\}|\$\{NOMAD_\w+_DIR\}/[\w./-]+|\$\{[\w.\[\]"-]+\}|\$[A-Z][A-Z_]+\b|^\$[a-z]+_[a-z_]+;$`)
	// The quoted argument of these template functions is a path, not a value.
	lookup = pattern.Lazy(`\b(?:secret|key|env|mustEnv|file|nomadVar|index +[$.\w]+) +"[^"]*"`)
)

// harmless reports whether a value holds no secret whatever its name: it is
// empty, masked already, or only refers to something that is filled in later.
func harmless(value string) bool {
	value = strings.TrimSpace(value)
	if value == "" || value == Mask {
		return true
	}
	if !strings.ContainsAny(value, "${") || strings.ContainsAny(lookup().ReplaceAllString(value, ""), "\"`") {
		return false
	}
	return strings.TrimSpace(reference().ReplaceAllString(value, "")) == ""
}

var (
	switches = set("true false on off yes no enabled disabled none null 0 1")

	number   = pattern.Lazy(`^-?(?:\d+(?:\.\d+)?[A-Za-z]{0,3})+$`)
	bounds   = set("max min num")
	measures = set(`ttl timeout lifetime age expiry expire expires expiration duration interval period validity rotation
		ms seconds minutes hours days size length len bits bytes count max min num limit attempts retries rounds cost port version`)

	pathLike  = pattern.Lazy(`^[\w.~@${}/-]*[./][\w.~@${}/-]*$`)
	onWindows = pattern.Lazy(`^[A-Za-z]:[\\/][\w\\/ .-]+$`)
	pathWords = set("file path dir directory folder")
	// Random base64 may start with a slash too, but with no such folder, and it has no dot.
	usualPath = pattern.Lazy(`^(?:/(?:etc|run|var|opt|usr|srv|home|root|mnt|tmp|data|certs)/|/?(?:local|secrets|alloc)/|[.~]+/|\$\{NOMAD_\w+_DIR\}|/.*\.\w+$)`)
)

// setting reports whether a value under a secret name is a switch, a quantity or a path.
// Digits alone may be a PIN, so a quantity needs a name such as TOKEN_TTL.
func setting(name, value string) bool {
	value = strings.TrimRight(strings.TrimSpace(value), ";,")
	all := words(name)
	first, last := "", ""
	if len(all) > 0 {
		first, last = all[0], all[len(all)-1]
	}
	switch {
	case switches[strings.ToLower(value)], onWindows().MatchString(value):
		return true
	case number().MatchString(value):
		return (measures[last] || bounds[first]) && len(value) <= longestQuantity
	}
	return pathLike().MatchString(value) && (usualPath().MatchString(value) || pathWords[last])
}

// longestQuantity tells 31536000s from a key in hex.
const longestQuantity = 10
