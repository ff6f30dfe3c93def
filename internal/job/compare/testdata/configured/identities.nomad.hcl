job "identities" {
  group "web" {
    consul {}
    network {
      mode = "bridge"
    }
    service {
      name = "web"
      port = "8080"
      connect {
        sidecar_service {}
      }
    }
    task "app" {
      driver = "docker"
      vault {
        role        = "shop"
        change_mode = "signal"
      }
      service {}
      template {
        destination = "local/app.conf"
        data        = "{{ key \"shop/mode\" }}"
      }
    }
  }
}
