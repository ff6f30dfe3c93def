package nomad

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// TokenFile reads the token from a file at each request, so that it can be rotated.
func TokenFile(path string) TokenSource {
	return func(context.Context) (string, error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("reading the Nomad token: %w", err)
		}
		return strings.Trim(string(data), "\ufeff \t\r\n"), nil
	}
}
