package nomad

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
)

// put repeats, through an outage, a write that does the same each time.
func (c *Client) put(ctx context.Context, doing, region, path string, body any) error {
	return c.retry(ctx, doing, func(ctx context.Context) error {
		_, err := c.api.Raw().Write(path, body, nil, writeIn(ctx, job.Scope{Region: region}))
		return err
	})
}

// Namespaces lists the namespaces in which the token may do anything.
func (c *Client) Namespaces(ctx context.Context, region string) ([]*api.Namespace, error) {
	all, _, err := get[[]*api.Namespace](ctx, c, "listing the namespaces", job.Scope{Region: region}, "/v1/namespaces")
	return all, err
}

// Namespace returns a namespace, or nil if there is none.
func (c *Client) Namespace(ctx context.Context, region, name string) (*api.Namespace, error) {
	ns, _, err := get[*api.Namespace](ctx, c, "reading the namespace", job.Scope{Region: region}, "/v1/namespace/"+url.PathEscape(name))
	return ns, NeedsRule(absent(err), "read the namespace", rule("namespace", name, "list-jobs"))
}

// PutNamespace creates or replaces a namespace.
func (c *Client) PutNamespace(ctx context.Context, region string, ns *api.Namespace) error {
	return needsManagement(c.put(ctx, "Nomad refuses the namespace", region, "/v1/namespace", ns), "write a namespace")
}

// NodePools lists the node pools that the token may read.
func (c *Client) NodePools(ctx context.Context, region string) ([]*api.NodePool, error) {
	all, _, err := get[[]*api.NodePool](ctx, c, "listing the node pools", job.Scope{Region: region}, "/v1/node/pools")
	return all, err
}

// NodePool returns a node pool, or nil if there is none.
func (c *Client) NodePool(ctx context.Context, region, name string) (*api.NodePool, error) {
	pool, _, err := get[*api.NodePool](ctx, c, "reading the node pool", job.Scope{Region: region}, "/v1/node/pool/"+url.PathEscape(name))
	return pool, NeedsRule(absent(err), "read the node pool", rule("node_pool", name, "read"))
}

// PutNodePool creates or replaces a node pool.
func (c *Client) PutNodePool(ctx context.Context, region string, pool *api.NodePool) error {
	err := c.put(ctx, "Nomad refuses the node pool", region, "/v1/node/pools", pool)
	return NeedsRule(err, "write the node pool", rule("node_pool", pool.Name, "read", "write"))
}

// ErrNoACLs says that the cluster can have no policies.
var ErrNoACLs = errors.New("the cluster has ACLs turned off, so it takes no policies; turn them on, or remove policies from the manage block")

func policyError(err error, do string) error {
	if err != nil && strings.Contains(err.Error(), "ACL support disabled") {
		return ErrNoACLs
	}
	return needsManagement(err, do)
}

func policyPath(name string) string { return "/v1/acl/policy/" + url.PathEscape(name) }

// Policies lists every ACL policy for a management token, and for any other token its own.
func (c *Client) Policies(ctx context.Context, region string) ([]*api.ACLPolicyListStub, error) {
	all, _, err := get[[]*api.ACLPolicyListStub](ctx, c, "listing the ACL policies", job.Scope{Region: region}, "/v1/acl/policies")
	return all, policyError(err, "list ACL policies")
}

// Policy returns an ACL policy, or nil if there is none.
func (c *Client) Policy(ctx context.Context, region, name string) (*api.ACLPolicy, error) {
	policy, _, err := get[*api.ACLPolicy](ctx, c, "reading the ACL policy", job.Scope{Region: region}, policyPath(name))
	return policy, policyError(absent(err), "read ACL policies other than its own")
}

// PutPolicy creates or replaces an ACL policy.
func (c *Client) PutPolicy(ctx context.Context, region string, policy *api.ACLPolicy) error {
	return policyError(c.put(ctx, "Nomad refuses the policy", region, policyPath(policy.Name), policy), "write an ACL policy")
}

// DeletePolicy removes an ACL policy.
func (c *Client) DeletePolicy(ctx context.Context, region, name string) error {
	err := c.once(ctx, "deleting the ACL policy", 0, func(ctx context.Context) error {
		_, err := c.api.Raw().Delete(policyPath(name), nil, writeIn(ctx, job.Scope{Region: region}))
		return err
	})
	return policyError(err, "delete an ACL policy")
}

// Management reports whether the token is a management token.
func (c *Client) Management(ctx context.Context, region string) (bool, error) {
	token, _, err := get[*api.ACLToken](ctx, c, "reading the token's type", job.Scope{Region: region}, "/v1/acl/token/self")
	if errors.Is(err, ErrForbidden) {
		// So Nomad answers a workload identity, which is no ACL token.
		return false, nil
	}
	return err == nil && token.Type == "management", err
}
