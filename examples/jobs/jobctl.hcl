# The project of `make demo`. Its tasks are shell loops under raw_exec, so it
# runs without Docker.
project = "demo"

rollout "web" {
  depends_on = ["migrate"]
}
