job "system" {
  type = "system"
  group "agent" {
    task "run" {
      driver = "exec"
    }
  }
  group "logs" {
    update {
      min_healthy_time = "5s"
    }
    task "run" {
      driver = "exec"
    }
  }
}
