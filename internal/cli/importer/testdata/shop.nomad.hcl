job "shop" {
  datacenters = ["west"]

  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }

  update {
    max_parallel = 2
    auto_revert  = true
  }

  group "web" {
    count = 3

    network {
      mode = "bridge"

      port "admin" {
        static = 9000
      }

      port "http" {}
    }

    service {
      name = "shop"
      port = "http"

      connect {
        sidecar_service {}
      }
    }

    task "app" {
      driver       = "docker"
      kill_timeout = "1m"

      config {
        args  = ["--port", "${NOMAD_PORT_http}"]
        image = "shop:1"
        labels = {
          "traefik.enable" = "true"
        }

        mount {
          target = "/tmp"
          type   = "tmpfs"
        }
      }

      env {
        MODE = "live"
      }

      resources {
        memory = 128
      }

      template {
        destination = "local/start.sh"
        data        = <<-EOT
          #!/bin/sh

          if true; then
            exec shop "$${HOME}"
          fi
        EOT
      }
    }
  }
}
