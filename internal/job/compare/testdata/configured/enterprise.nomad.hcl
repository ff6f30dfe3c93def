job "enterprise" {
  multiregion {
    strategy {
      max_parallel = 1
    }
    region "west" {
      count = 2
    }
  }
  group "web" {
    task "app" {
      driver = "exec"
      vault {
        cluster   = "west"
        namespace = "shop"
      }
      resources {
        cores = 2
        numa {
          affinity = "require"
        }
      }
      scaling "cpu" {
        max = 1000
        policy {
          cooldown = "1h"
        }
      }
      schedule {
        cron {
          start = "0 9 * * MON-FRI *"
          end   = "0 17"
        }
      }
    }
  }
}
