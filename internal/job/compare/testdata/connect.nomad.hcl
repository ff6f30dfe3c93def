job "connect" {
  group "api" {
    network {
      mode = "bridge"
    }
    service {
      name = "${NOMAD_JOB_NAME}-api"
      port = "8080"
      check {
        type     = "http"
        path     = "/health"
        expose   = true
        interval = "10s"
        timeout  = "2s"
      }
      connect {
        sidecar_service {}
      }
    }
    task "app" {
      driver = "docker"
    }
  }

  group "web" {
    network {
      mode = "bridge"
      port "metrics" {
        to = -1
      }
    }
    service {
      name = "web"
      port = "8080"
      connect {
        sidecar_service {
          tags = ["proxy"]
          proxy {
            config {
              protocol = "http"
            }
            transparent_proxy {
              no_dns = true
            }
            upstreams {
              destination_name = "db"
              local_bind_port  = 5432
              mesh_gateway {
                mode = "local"
              }
            }
            upstreams {
              destination_name = "cache"
              local_bind_port  = 6379
            }
            expose {
              path {
                path            = "/metrics"
                protocol        = "http"
                local_path_port = 9102
                listener_port   = "metrics"
              }
            }
          }
        }
        sidecar_task {
          kill_signal = "SIGQUIT"
          logs {
            max_files = 4
          }
          config {
            image = "envoyproxy/envoy:v1.31.0"
          }
          resources {
            memory = 64
          }
        }
      }
    }
    task "app" {
      driver = "podman"
    }
  }

  group "native" {
    network {
      port "http" {}
    }
    service {
      name = "native"
      port = "http"
      connect {
        native = true
      }
    }
    task "app" {
      driver = "exec"
    }
  }
}
