variable "release" {
  type = string
}

variable "queue_dir" {
  description = "A folder that must exist when a worker starts."
  type        = string
  default     = "/tmp"
}

job "worker" {
  update {
    max_parallel     = 1
    health_check     = "task_states"
    min_healthy_time = "2s"
    # The first unhealthy allocation fails the deployment.
    progress_deadline = "0s"
  }

  group "worker" {
    count = 2

    restart {
      attempts = 0
      mode     = "fail"
    }

    task "worker" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["local/worker.sh"]
      }

      template {
        destination = "local/worker.sh"
        data        = file("worker.sh")
      }

      env {
        RELEASE   = var.release
        QUEUE_DIR = var.queue_dir
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
