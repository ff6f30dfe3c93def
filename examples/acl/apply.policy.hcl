# For `jobctl apply`, `sync`, `force` and the commands that steer a rollout.
# Replace "*" with the project's namespace.
namespace "*" {
  # read-logs shows the stderr of a task that failed.
  capabilities = ["list-jobs", "read-job", "submit-job", "read-logs"]

  # The ledger and the leases.
  variables {
    path "jobctl/*" {
      capabilities = ["list", "read", "write", "destroy"]
    }
  }
}

# Which nodes are down, draining or missing a system job.
node {
  policy = "read"
}

# The servers' versions, which decide how a system job can be paced.
agent {
  policy = "read"
}
