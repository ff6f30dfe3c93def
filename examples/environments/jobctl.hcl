# One repository for two clusters. Its tasks are shell loops under raw_exec, so it runs
# without Docker. Put in your own addresses, and create the namespace in each cluster.
project = "shop"
include = ["services"]

target "staging" {
  address   = "https://nomad.staging.example.com:4646"
  namespace = "shop"
  include   = ["debug"]
  vars      = { log_level = "debug" }

  rollout "*" {
    canary = "auto"
  }
}

target "prod" {
  address   = "https://nomad.example.com:4646"
  namespace = "shop"

  rollout "*" {
    canary = "manual"
  }
}

rollout "api" {
  depends_on = ["cache"]
}
