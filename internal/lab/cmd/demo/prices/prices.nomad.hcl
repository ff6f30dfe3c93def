variable "release" {
  type = string
}

variable "queue_dir" {
  type = string
}

job "prices" {
  update {
    canary           = 1
    auto_promote     = true
    health_check     = "task_states"
    min_healthy_time = "2s"
  }

  group "prices" {
    task "server" {
      driver = "raw_exec"

      # A file stands in for an HTTP answer. Only v1 gets the price right.
      config {
        command = "/bin/sh"
        args = ["-c", <<-EOT
          if [ "$RELEASE" = v1 ]; then echo 10; else echo 0; fi >"$QUEUE/price-$NOMAD_ALLOC_ID"
          while :; do sleep 1; done
        EOT
        ]
      }

      env {
        RELEASE = var.release
        QUEUE   = var.queue_dir
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
