job "group" {
  name        = "The group's blocks"
  priority    = 60
  all_at_once = true
  datacenters = ["west", "east"]
  node_pool   = "all"

  meta {
    owner = "shop"
  }
  ui {
    description = "Serves the shop"
    link {
      label = "Docs"
      url   = "https://example.com/docs"
    }
  }
  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }
  affinity {
    attribute = "${node.class}"
    value     = "fast"
  }
  spread {
    attribute = "${node.datacenter}"
    target "west" {
      percent = 60
    }
  }
  update {
    max_parallel = 2
    auto_revert  = true
  }
  reschedule {
    delay = "10s"
  }
  migrate {
    min_healthy_time = "20s"
  }

  group "web" {
    count          = 3
    shutdown_delay = "2s"

    meta {
      tier = "front"
    }
    constraint {
      distinct_hosts = true
    }
    spread {
      attribute = "${meta.rack}"
      weight    = 20
    }
    update {
      canary = 1
    }
    restart {
      attempts = 5
    }
    disconnect {
      lost_after = "1h"
    }
    ephemeral_disk {
      sticky = true
    }
    consul {
      partition = "shop"
    }
    scaling {
      max = 10
      policy {
        cooldown = "1m"
        check "load" {
          query = "avg_cpu"
          strategy "target-value" {
            target = 70
          }
        }
      }
    }
    network {
      mode     = "bridge"
      hostname = "web"
      port "http" {
        to = 8080
      }
      port "admin" {
        static = 9000
      }
      dns {
        servers = ["192.0.2.53"]
      }
      cni {
        args = { zone = "a" }
      }
    }
    volume "certs" {
      type   = "host"
      source = "certs"
    }
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "multi-node-multi-writer"
      attachment_mode = "file-system"
      mount_options {
        fs_type     = "ext4"
        mount_flags = ["noatime"]
      }
    }

    task "app" {
      driver = "exec"
      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
