# What `jobctl sync` may do. Replace "*" with the project's namespace, and repeat the
# block for each other one, including the namespace that sync itself runs in.
namespace "*" {
  # read-logs shows the stderr of a task that failed.
  capabilities = ["list-jobs", "read-job", "submit-job", "read-logs"]

  # The ledger, the leases, and which notifications were sent.
  variables {
    path "jobctl/*" {
      capabilities = ["list", "read", "write", "destroy"]
    }
  }
}

node {
  policy = "read"
}

agent {
  policy = "read"
}
