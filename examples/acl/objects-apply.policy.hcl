# Add this to apply.policy.hcl for a project with a manage block, or whose jobs
# mount volumes. Keep the rules that it needs, and replace each "*".
# Only a management token can write namespaces and ACL policies.
#
# The records of namespaces, node pools and policies are in the namespace
# default. If you replace "*", repeat the rule for jobctl/* there.

namespace "*" {
  capabilities = [
    # Dynamic host volumes, from Nomad 1.10. An older server refuses a policy
    # with these. The second is only for a file with host_path, and lets the
    # token make a volume of any folder of a node.
    "host-volume-create",
    "host-volume-register",

    # CSI volumes.
    "csi-write-volume",

    # Jobs that mount a CSI volume, and the job of a CSI plugin.
    "csi-mount-volume",
    "csi-register-plugin",
  ]

  # Variables. destroy is only for --prune.
  variables {
    path "*" {
      capabilities = ["list", "read", "write", "destroy"]
    }
  }
}

# CSI volumes, and the jobs that mount them.
plugin {
  policy = "read"
}

# Jobs that mount a host volume, dynamic or not.
host_volume "*" {
  capabilities = ["mount-readwrite"]
}

node_pool "*" {
  capabilities = ["read", "write"]
}
