# Every service is this job, under the name of its instance.
variable "image" {
  type = string
}

variable "count" {
  type    = number
  default = 1
}

variable "log_level" {
  type    = string
  default = "info"
}

job "service" {
  update {
    canary           = 1
    health_check     = "task_states"
    min_healthy_time = "2s"
    auto_revert      = true
  }

  group "app" {
    count = var.count

    task "app" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while :; do echo \"serving $IMAGE\"; sleep 5; done"]
      }

      env {
        IMAGE     = var.image
        LOG_LEVEL = var.log_level
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
