# Add this to read.policy.hcl or plan.policy.hcl for a project with a manage
# block. Keep the rules for the kinds that it lists, and replace each "*".
# Only a management token can read ACL policies.

namespace "*" {
  # CSI volumes, and from Nomad 1.10 dynamic host volumes. An older server
  # refuses a policy with host-volume-read.
  capabilities = ["csi-list-volume", "csi-read-volume", "host-volume-read"]
}

node_pool "*" {
  capabilities = ["read"]
}
