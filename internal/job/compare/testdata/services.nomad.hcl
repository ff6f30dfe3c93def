job "services" {
  group "consul" {
    network {
      port "http" {}
    }
    service {
      name        = "${JOB}-web"
      port        = "http"
      tags        = ["live"]
      canary_tags = ["canary"]
      meta {
        team = "shop"
      }
      weights {
        passing = 5
      }
      identity {
        aud = ["consul.io"]
      }
      check_restart {
        limit = 3
      }
      check {
        type     = "http"
        path     = "/health"
        interval = "10s"
        timeout  = "2s"
        header {
          Accept = ["text/plain"]
        }
      }
    }
    task "app" {
      driver = "exec"
      consul {}
      service {
        check {
          name     = "alive"
          type     = "script"
          command  = "/bin/true"
          interval = "10s"
          timeout  = "2s"
        }
      }
    }
  }

  group "native" {
    task "app" {
      driver = "exec"
      resources {
        network {
          port "http" {}
        }
      }
      service {
        name     = "${TASKGROUP}-${TASK}"
        provider = "nomad"
        port     = "http"
        check {
          type     = "tcp"
          interval = "10s"
          timeout  = "2s"
        }
      }
    }
  }
}
