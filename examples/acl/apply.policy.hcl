# For `jobctl apply`, `sync`, `force`, and `promote`, `rollback` and the like.
# Replace "*" with the project's namespace.
namespace "*" {
  # read-logs shows the stderr of a task that failed. alloc-lifecycle lets
  # `force` replace an unhealthy allocation of a system job.
  capabilities = ["list-jobs", "read-job", "submit-job", "read-logs", "alloc-lifecycle"]

  # The ledger and the leases.
  variables {
    path "jobctl/*" {
      capabilities = ["list", "read", "write", "destroy"]
    }
  }
}

# The servers' versions, and which nodes are down, draining or missing a system job.
node {
  policy = "read"
}
