variable "release" {
  type = string
}

job "web" {
  # One canary first; the rest follow once a person promotes it.
  update {
    canary           = 1
    max_parallel     = 2
    health_check     = "task_states"
    min_healthy_time = "2s"
    auto_revert      = true
  }

  group "web" {
    count = 3

    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while :; do echo \"serving $RELEASE\"; sleep 1; done"]
      }

      env {
        RELEASE = var.release
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
