job "ingress" {
  type = "system"

  update {
    max_parallel     = 1
    health_check     = "task_states"
    min_healthy_time = "2s"
    stagger          = "2s"
  }

  group "ingress" {
    task "proxy" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while :; do echo routing on ${node.unique.name}; sleep 1; done"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
