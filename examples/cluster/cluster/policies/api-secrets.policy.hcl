# jobctl.hcl binds this policy to the job api. A task needs none for the
# Variables under nomad/jobs that are named for it.
namespace "shop" {
  variables {
    path "shared/database" {
      capabilities = ["read"]
    }
  }
}
