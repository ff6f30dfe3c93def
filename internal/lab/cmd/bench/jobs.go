package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// jobspec is a service as people write it. Its count is 0, since a thousand tasks
// would measure the machine and not the tools.
const jobspec = `variable "image" {
  type    = string
  default = "example/NAME:1.4.TAG"
}

locals {
  owner = "team-TEAM"
}

job "NAME" {
  datacenters = ["dc1"]

  meta {
    owner = local.owner
  }

  update {
    max_parallel     = 2
    min_healthy_time = "15s"
    auto_revert      = true
  }

  group "app" {
    count = 0

    network {
      port "http" {
        to = 8080
      }
    }

    service {
      name     = "NAME"
      provider = "nomad"
      port     = "http"
      tags     = ["http", local.owner]

      check {
        type     = "http"
        path     = "/healthz"
        interval = "10s"
        timeout  = "2s"
      }
    }

    task "server" {
      driver = "docker"

      config {
        image = var.image
        ports = ["http"]
        args  = ["--listen", ":8080", "--config", "${NOMAD_TASK_DIR}/app.yml"]
      }

      env {
        LOG_LEVEL = "info"
        OWNER     = upper(local.owner)
      }

      template {
        destination = "local/app.yml"
        data        = <<-EOT
          name: NAME
          upstreams:
          {{ range nomadService "db" }}
            - {{ .Address }}:{{ .Port }}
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
`

// A fleet is a folder of generated jobspecs, fifty to a team's folder.
type fleet struct{ dir, prefix string }

func (f fleet) file(i int) string {
	return filepath.Join(f.dir, fmt.Sprint("team-", i/50), fmt.Sprintf("%s-%05d.nomad.hcl", f.prefix, i))
}

func (f fleet) write(i, tag int) error {
	text := strings.NewReplacer("NAME", fmt.Sprintf("%s-%05d", f.prefix, i), "TEAM", fmt.Sprint(i/50), "TAG", fmt.Sprint(tag)).Replace(jobspec)
	if err := os.MkdirAll(filepath.Dir(f.file(i)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(f.file(i), []byte(text), 0o644)
}

// grow writes the jobs up to n.
func (f fleet) grow(n int) error {
	for i := range n {
		if err := f.write(i, 0); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(f.dir, "jobctl.hcl"), fmt.Appendf(nil, "project = %q\n", f.prefix), 0o644)
}
