# For a complete `jobctl plan`. Replace "*" with the project's namespace.
namespace "*" {
  # plan-job needs Nomad 1.11.2. Older servers want submit-job in its place,
  # which also lets the token run any job: prefer read.policy.hcl there.
  capabilities = ["list-jobs", "read-job", "plan-job"]

  # The ledger.
  variables {
    path "jobctl/*" {
      capabilities = ["list", "read"]
    }
  }
}

# The servers' versions, and which nodes are down, draining or missing a system job.
node {
  policy = "read"
}
