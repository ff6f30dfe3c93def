job "shop-smoke" {
  type = "batch"

  parameterized {
    meta_required = ["addresses"]
  }

  group "smoke" {
    # Otherwise Nomad tries again for minutes before the test counts as failed.
    restart {
      attempts = 0
    }

    reschedule {
      attempts = 0
    }

    task "test" {
      driver = "raw_exec"

      config {
        command = "python3"
        args = ["-c", <<-EOT
          import os, sys, urllib.request
          for address in os.environ["NOMAD_META_addresses"].split(","):
              price = float(urllib.request.urlopen("http://" + address + "/price", timeout=30).read())
              if price <= 0:
                  sys.exit("%s sells at a price of %g" % (address, price))
        EOT
        ]
      }

      resources {
        cpu    = 20
        memory = 64
      }
    }
  }
}
