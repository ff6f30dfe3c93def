package nomad

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/text/redact"
	"github.com/jobctl/jobctl/spec"
)

// The submitter's authority travels in the context, and so is never part of a job that is
// compared, hashed or stored.
type (
	policyOverrideKey struct{}
	specKey           struct{}
)

// WithPolicyOverride makes dry runs and registrations override soft-mandatory Sentinel policies.
func WithPolicyOverride(ctx context.Context) context.Context {
	return context.WithValue(ctx, policyOverrideKey{}, true)
}

func overridesPolicies(ctx context.Context) bool { return ctx.Value(policyOverrideKey{}) != nil }

// WithTokensOf offers a spec's consul_token and vault_token to the requests for its job.
// The spec may be nil.
func WithTokensOf(ctx context.Context, want *spec.Spec) context.Context {
	return context.WithValue(ctx, specKey{}, want)
}

// TokensDropped is the release from which Nomad takes no Consul or Vault token with a job.
const TokensDropped = "1.10.0"

// submitterTokens prove to older servers that the submitter may use Consul and Vault as the
// job does. The api package no longer has these fields.
type submitterTokens struct {
	ConsulToken string `json:",omitempty"`
	VaultToken  string `json:",omitempty"`
}

type jobWithTokens struct {
	*api.Job
	submitterTokens
}

func tokensInSpec(ctx context.Context) (tokens submitterTokens) {
	if want, _ := ctx.Value(specKey{}).(*spec.Spec); want != nil {
		tokens.ConsulToken, tokens.VaultToken = want.Tokens()
	}
	return tokens
}

// tokensToPlan are those of `nomad job plan`, which does not read CONSUL_HTTP_TOKEN.
func tokensToPlan(ctx context.Context) submitterTokens {
	tokens := tokensInSpec(ctx)
	tokens.VaultToken = cmp.Or(os.Getenv("VAULT_TOKEN"), tokens.VaultToken)
	return tokens
}

// tokensToRun are those of `nomad job run`.
func tokensToRun(ctx context.Context) submitterTokens {
	tokens := tokensToPlan(ctx)
	tokens.ConsulToken = cmp.Or(os.Getenv("CONSUL_HTTP_TOKEN"), tokens.ConsulToken)
	return tokens
}

// ErrSubmitterToken says that the Consul or Vault token is missing, or is not good for the job.
var ErrSubmitterToken = errors.New("up to Nomad 1.9, set CONSUL_HTTP_TOKEN or VAULT_TOKEN to a token that may do what the job does; they beat consul_token and vault_token in the jobspec")

// tokenRefusals are in no answer of a server from 1.10 on.
var tokenRefusals = []string{"job-submitter consul token denied", "missing vault token", "vault token doesn't allow", "failed to lookup vault token"}

func refusesToken(err error) bool {
	return err != nil && mentions(strings.ToLower(err.Error()), tokenRefusals)
}

// withTokens calls send with the tokens only for servers that are known to take them. Where
// the servers may not be listed, they show that by refusing the request without tokens.
func (c *Client) withTokens(ctx context.Context, k job.Key, tokens submitterTokens, send func(submitterTokens) error) error {
	var none submitterTokens
	if tokens == none {
		return explainTokens(send(none), none)
	}
	servers, err := c.Servers(ctx, k.Region)
	if err != nil {
		return err
	}
	if servers.AnyFrom(TokensDropped) {
		return send(none)
	}
	if servers.Newest == nil {
		if err := send(none); !refusesToken(err) {
			return err
		}
	}
	return explainTokens(send(tokens), tokens)
}

// explainTokens adds the next step to a refusal, which may quote what Consul or Vault answered.
func explainTokens(err error, sent submitterTokens) error {
	if !refusesToken(err) {
		return err
	}
	cause, _, _ := strings.Cut(err.Error(), adviceOnNomadToken)
	return fmt.Errorf("%s; %w", redact.New(nil).WithSecrets(sent.ConsulToken, sent.VaultToken).Text(cause), ErrSubmitterToken)
}

// DryRun asks the scheduler what registering job would do.
func (c *Client) DryRun(ctx context.Context, k job.Key, job *api.Job) (*api.JobPlanResponse, error) {
	var reply *api.JobPlanResponse
	err := c.withTokens(ctx, k, tokensToPlan(ctx), func(tokens submitterTokens) error {
		request := struct {
			api.JobPlanRequest
			Job jobWithTokens
		}{api.JobPlanRequest{Diff: true, PolicyOverride: overridesPolicies(ctx)}, jobWithTokens{job, tokens}}
		return c.retry(ctx, "Nomad refuses the job", func(ctx context.Context) error {
			reply = new(api.JobPlanResponse)
			_, err := c.api.Raw().Write("/v1/job/"+url.PathEscape(*job.ID)+"/plan", request, reply, writeIn(ctx, k.Scope()))
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return reply, nil
}

// Register submits job if its JobModifyIndex is still index, which is 0 for a new
// job. It returns Nomad's warnings.
func (c *Client) Register(ctx context.Context, k job.Key, job *api.Job, index uint64, source *api.JobSubmission) (warnings string, err error) {
	var reply api.JobRegisterResponse
	err = c.withTokens(ctx, k, tokensToRun(ctx), func(tokens submitterTokens) error {
		request := struct {
			api.JobRegisterRequest
			Job jobWithTokens
		}{
			api.JobRegisterRequest{EnforceIndex: true, JobModifyIndex: index, Submission: source, PolicyOverride: overridesPolicies(ctx)},
			jobWithTokens{job, tokens},
		}
		return c.write(ctx, "Nomad refuses the job", k, func(w *api.WriteOptions) error {
			_, err := c.api.Raw().Write("/v1/jobs", request, &reply, w)
			return err
		})
	})
	if overridesPolicies(ctx) && errors.Is(err, ErrForbidden) {
		return "", fmt.Errorf("%w; --policy-override also needs the capability sentinel-override", mayNotSubmit(err, k.Namespace, job))
	}
	return reply.Warnings, mayNotSubmit(err, k.Namespace, job)
}

// Revert registers the spec of version to again, if the job is still at version from.
func (c *Client) Revert(ctx context.Context, k job.Key, from, to uint64) error {
	return c.withTokens(ctx, k, tokensToRun(ctx), func(tokens submitterTokens) error {
		request := struct {
			api.JobRevertRequest
			submitterTokens
		}{api.JobRevertRequest{JobID: k.ID, JobVersion: to, EnforcePriorVersion: &from}, tokens}
		return c.write(ctx, "reverting the job", k, func(w *api.WriteOptions) error {
			_, err := c.api.Raw().Write("/v1/job/"+url.PathEscape(k.ID)+"/revert", request, &api.JobRegisterResponse{}, w)
			return err
		})
	})
}
