job "gateways" {
  group "ingress" {
    network {
      mode = "bridge"
    }
    service {
      name = "ingress"
      port = "8080"
      connect {
        gateway {
          ingress {
            tls {
              enabled         = true
              tls_min_version = "TLSv1_2"
              sds {
                cluster_name  = "sds"
                cert_resource = "shop"
              }
            }
            listener {
              port     = 8080
              protocol = "http"
              service {
                name            = "web"
                hosts           = ["shop.example.com"]
                max_connections = 0
                request_headers {
                  add {
                    via = "ingress"
                  }
                }
              }
            }
          }
        }
      }
    }
  }

  group "terminating" {
    network {
      mode = "bridge"
    }
    service {
      name = "terminating"
      connect {
        gateway {
          proxy {}
          terminating {
            service {
              name = "billing"
            }
          }
        }
      }
    }
  }

  group "mesh" {
    network {
      mode = "host"
      port "wan" {}
    }
    service {
      name = "mesh"
      port = "wan"
      connect {
        gateway {
          proxy {
            connect_timeout = "2s"
            envoy_gateway_bind_addresses "wan" {
              address = "0.0.0.0"
              port    = 8443
            }
          }
          mesh {}
        }
      }
    }
  }
}
