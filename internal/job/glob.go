package job

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Matches reports whether a glob matches the job's ID, or its NAMESPACE/ID.
func (k Key) Matches(glob string) bool {
	namespace, id, qualified := strings.Cut(glob, "/")
	return MatchName(glob, k.ID) || (qualified && MatchName(namespace, k.Namespace) && MatchName(id, k.ID))
}

// MatchName matches a glob in which * also spans slashes, which job IDs may hold.
func MatchName(glob, name string) bool {
	if glob == name || !strings.ContainsAny(glob, "*?[{") {
		return glob == name
	}
	ok, _ := doublestar.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}
