# What `jobctl sync` may do. Replace "*" with the project's namespace, and repeat the
# block for each other one, including the namespace that sync itself runs in.
namespace "*" {
  # read-logs shows the stderr of a task that failed. alloc-lifecycle lets a
  # heal replace an unhealthy allocation of a system job.
  capabilities = ["list-jobs", "read-job", "submit-job", "read-logs", "alloc-lifecycle"]

  # The ledger, the leases, the commit that is followed, and which notifications were sent.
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
