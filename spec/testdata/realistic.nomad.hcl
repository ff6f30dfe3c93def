variable "image" {
  type    = string
  default = "example/shop:1.4.2"
}

variable "replicas" {
  type    = number
  default = 3
}

locals {
  tags = ["traefik.enable=true", "traefik.http.routers.shop.rule=Host(`shop.example.com`)"]
}

job "shop" {
  datacenters = ["dc1", "dc2"]
  type        = "service"

  meta {
    team = "payments"
  }

  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }

  update {
    max_parallel     = 1
    min_healthy_time = "10s"
    healthy_deadline = "3m"
    auto_revert      = true
  }

  group "web" {
    count = var.replicas

    network {
      port "http" {
        to = 8080
      }
    }

    service {
      name     = "shop"
      port     = "http"
      provider = "nomad"
      tags     = concat(local.tags, ["web"])

      check {
        type     = "http"
        path     = "/health"
        interval = "10s"
        timeout  = "2s"
      }
    }

    task "server" {
      driver = "docker"

      config {
        image = var.image
        ports = ["http"]
        args  = ["--listen", ":${NOMAD_PORT_http}"]
      }

      env {
        LOG_LEVEL = "info"
        REGION    = "${node.region}"
      }

      template {
        destination = "local/app.conf"
        data        = <<-EOT
          {{ range nomadService "db" }}
          database = {{ .Address }}:{{ .Port }}
          {{ end }}
        EOT
      }

      resources {
        cpu    = 200
        memory = 256
      }
    }
  }
}
