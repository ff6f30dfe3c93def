variable "price" {
  type = number
}

variable "failure_rate" {
  type = number
}

job "shop" {
  # With verify blocks, jobctl does the promoting that auto_promote asks for.
  update {
    canary           = 1
    auto_promote     = true
    min_healthy_time = "2s"
  }

  group "shop" {
    count = 2

    network {
      port "http" {}
    }

    service {
      name     = "shop"
      provider = "nomad"
      port     = "http"
    }

    task "server" {
      driver = "raw_exec"

      config {
        command = "python3"
        args    = ["local/shop.py"]
      }

      template {
        data        = file("shop.py")
        destination = "local/shop.py"
      }

      env {
        PRICE        = var.price
        FAILURE_RATE = var.failure_rate
      }

      resources {
        cpu    = 20
        memory = 64
      }
    }
  }
}
