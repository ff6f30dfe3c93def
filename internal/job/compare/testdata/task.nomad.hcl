job "task" {
  group "web" {
    task "app" {
      driver         = "docker"
      user           = "app"
      kill_signal    = "SIGINT"
      kill_timeout   = "20s"
      shutdown_delay = "1s"

      config {
        image      = "shop/app:1"
        args       = ["serve", "--port", "${NOMAD_PORT_http}"]
        cpu_period = 100000
        shm_size   = 4294967296
        ratio      = 0.25
        init       = true
        cap_drop   = []
        labels = {
          "traefik.enable" = "true"
        }
        mount {
          type   = "tmpfs"
          target = "/tmp"
          tmpfs_options {
            size = 1000
          }
        }
        mount {
          type   = "bind"
          target = "/etc/app"
        }
      }
      env {
        MODE  = "live"
        EMPTY = ""
      }
      meta {
        role = "server"
      }
      lifecycle {
        hook    = "prestart"
        sidecar = true
      }
      constraint {
        attribute = "${attr.cpu.numcores}"
        operator  = ">="
        value     = "2"
      }
      restart {
        delay = "3s"
      }
      logs {
        max_files = 3
      }
      resources {
        cpu        = 200
        memory     = 128
        memory_max = 256
        secrets    = 2
        device "nvidia/gpu" {
          affinity {
            attribute = "${device.model}"
            value     = "A100"
          }
        }
      }
      artifact {
        source = "https://example.com/app.tar.gz"
        options {
          checksum = "md5:d41d8cd98f00b204e9800998ecf8427e"
        }
        headers {
          Accept = "*/*"
        }
      }
      artifact {
        source = "https://example.com/app.conf"
        mode   = "file"
      }
      template {
        destination   = "local/app.conf"
        change_mode   = "signal"
        change_signal = "sighup"
        uid           = 0
        data          = <<-EOT
          listen {{ env "NOMAD_PORT_http" }}
          root $${HOME} 100%%{x}
        EOT
        wait {
          min = "1s"
          max = "10s"
        }
      }
      template {
        source      = "local/env.tpl"
        destination = "local/env"
        change_mode = "script"
        change_script {
          command = "/bin/reload"
        }
      }
      identity {
        env = true
      }
      identity {
        name = "cloud"
        aud  = ["cloud.example.com"]
        ttl  = "1h"
        file = true
      }
      action "flush" {
        command = "/bin/flush"
        args    = ["--all"]
      }
      secret "db" {
        provider = "nomad"
        path     = "shop/db"
        config {
          namespace = "default"
        }
      }
    }

    task "plugin" {
      driver = "docker"
      resources {
        cores = 1
      }
      csi_plugin {
        id   = "disks"
        type = "node"
      }
    }
  }
}
