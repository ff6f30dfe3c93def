# Add this to read.policy.hcl or plan.policy.hcl for a project with a manage
# block. Keep the rules for the kinds that it lists, and replace each "*".
# Only a management token can read ACL policies.
#
# The records of namespaces, node pools and policies are in the namespace
# default. If you replace "*", repeat the rule for jobctl/* there.

namespace "*" {
  # Dynamic host volumes, from Nomad 1.10. An older server refuses a policy with
  # this. For CSI volumes, list-jobs and read-job are enough.
  capabilities = ["host-volume-read"]
}

node_pool "*" {
  capabilities = ["read"]
}
