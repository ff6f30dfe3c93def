job "api" {
  namespace = "shop"

  update {
    min_healthy_time = "1s"
  }

  group "api" {
    volume "data" {
      type   = "host"
      source = "api-data"
    }

    task "api" {
      driver = "exec"

      # It leaves the password's length in the volume, to show that it has both.
      config {
        command = "/bin/sh"
        args    = ["-c", "wc -c < secrets/password > data/length && exec sleep 86400"]
      }

      template {
        destination = "secrets/password"
        data        = "{{ with nomadVar \"shared/database\" }}{{ .password }}{{ end }}"
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }

      resources {
        cpu    = 20
        memory = 32
      }
    }
  }
}
