package spec

import (
	"fmt"
	"strings"
)

// allowedEnvironment returns the variables that templates may read. One that is not set is empty.
func allowedEnvironment(opts Options) (map[string]string, error) {
	env := map[string]string{}
	for _, name := range opts.AllowEnv {
		if name == "" || strings.ContainsAny(name, "=*, ") {
			before, _, _ := strings.Cut(name, "=") // the rest may be a secret
			return nil, fmt.Errorf("--allow-env takes the name of one variable, with no value or pattern; repeat it for each, like --allow-env REGION (got %q)", before)
		}
		env[name] = ""
	}
	for _, entry := range opts.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if _, allowed := env[name]; allowed {
			env[name] = value
		}
	}
	return env, nil
}
