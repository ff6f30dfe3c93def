package nomad

import (
	"context"
	"time"

	"github.com/jobctl/jobctl/internal/job"
)

// TokenName returns the name of the caller's ACL token, or "" if it has none or Nomad does not
// say at once. It only makes a message better, and an abort must not wait for it.
func (c *Client) TokenName(ctx context.Context) string {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	token, _, err := c.api.ACLTokens().Self(queryIn(ctx, job.Scope{}))
	// With ACLs off, Nomad answers with a token of its own.
	if err != nil || token == nil || token.AccessorID == "anonymous" || token.AccessorID == "acls-disabled" {
		return ""
	}
	return token.Name
}
