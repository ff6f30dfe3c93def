variable "queue_dir" {
  type = string
}

job "prices-test" {
  type = "batch"

  parameterized {
    meta_required = ["allocs"]
  }

  group "test" {
    restart {
      attempts = 0
    }

    reschedule {
      attempts = 0
    }

    task "test" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args = ["-c", <<-EOT
          read price <"$QUEUE/price-$NOMAD_META_allocs"
          [ "$price" = 10 ] || { echo "a shirt costs $price, and should cost 10" >&2; exit 1; }
        EOT
        ]
      }

      env {
        QUEUE = var.queue_dir
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
