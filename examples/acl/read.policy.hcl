# For `jobctl status`, `history` and `import`, and a `plan` without Nomad's dry
# run. It can submit nothing. Replace "*" with the project's namespace.
namespace "*" {
  capabilities = ["list-jobs", "read-job"]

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
