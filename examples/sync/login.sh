#!/bin/sh
# Lets the job jobctl-sync, and no other, trade its workload identity for a token with
# sync.policy.hcl. Run it once, with NOMAD_ADDR and a management token in NOMAD_TOKEN.
# The servers fetch their own public keys from NOMAD_ADDR, so it must work for them too.
set -eu

nomad acl policy apply -description "jobctl sync" jobctl-sync "$(dirname "$0")/sync.policy.hcl"

nomad acl auth-method create -name jobctl -type JWT -token-locality local -max-token-ttl 1h -config "{
  \"JWKSURL\": \"$NOMAD_ADDR/.well-known/jwks.json\",
  \"BoundAudiences\": [\"jobctl\"],
  \"ClaimMappings\": {\"nomad_namespace\": \"namespace\", \"nomad_job_id\": \"job\"}
}"

nomad acl binding-rule create -auth-method jobctl -bind-type policy -bind-name jobctl-sync \
	-selector "value.namespace == \"${NOMAD_NAMESPACE:-default}\" and value.job == \"jobctl-sync\""
