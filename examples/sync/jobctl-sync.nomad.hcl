# Runs `jobctl sync` in the cluster that it looks after, with no Nomad token of its
# own: it logs in with its workload identity, which needs Nomad 1.7. Run login.sh
# once first. docs/sync.md has the steps.

variable "repo" {
  type        = string
  description = "The repository's URL."
}

variable "ref" {
  type    = string
  default = "main"
}

variable "nomad_addr" {
  type        = string
  description = "Nomad's HTTP API, as the task reaches it."
  default     = "http://$${attr.unique.network.ip-address}:4646"
}

variable "port" {
  type        = number
  description = "For webhooks, checks and metrics."
  default     = 8787
}

variable "driver" {
  type    = string
  default = "exec"
}

variable "jobctl" {
  type        = string
  description = "Where jobctl is installed on the clients. The deb and the rpm put it here."
  default     = "/usr/bin/jobctl"
}

job "jobctl-sync" {
  group "sync" {
    network {
      port "http" {
        static = var.port
      }
    }

    # A broken sync cannot roll itself back, so Nomad does.
    update {
      min_healthy_time  = "3s"
      healthy_deadline  = "2m"
      progress_deadline = "3m"
      auto_revert       = true
    }

    # The cache lets a replacement heal while Git is down.
    ephemeral_disk {
      sticky = true
    }

    service {
      name     = "jobctl-sync"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/readyz"
        interval = "3s"
        timeout  = "2s"
      }
    }

    task "sync" {
      driver = var.driver

      config {
        command = var.jobctl
        args = [
          "sync",
          "--repo", var.repo,
          "--ref", var.ref,
          "--listen", "${NOMAD_ADDR_http}",
          "--cache-dir", "${NOMAD_ALLOC_DIR}/data/git",
          "--login-method", "jobctl",
          "--login-jwt-file", "${NOMAD_SECRETS_DIR}/nomad_jobctl.jwt",
          "--output", "json",
        ]
      }

      env {
        NOMAD_ADDR = var.nomad_addr
      }

      identity {
        name = "jobctl"
        aud  = ["jobctl"]
        ttl  = "1h"
        file = true
      }

      # JOBCTL_GIT_TOKEN, JOBCTL_WEBHOOK_SECRET and JOBCTL_NOTIFY_URL; each is optional.
      template {
        destination = "secrets/env"
        env         = true
        data        = <<-EOT
          {{ if nomadVarExists "nomad/jobs/jobctl-sync" }}
          {{ with nomadVar "nomad/jobs/jobctl-sync" }}{{ range .Tuples }}
          {{ .K }}={{ .V | toJSON }}
          {{ end }}{{ end }}
          {{ end }}
        EOT
      }

      kill_timeout = "20s"

      resources {
        cpu    = 200
        memory = 256
      }
    }
  }
}
