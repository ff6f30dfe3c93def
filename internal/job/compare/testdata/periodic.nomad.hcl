job "periodic" {
  type = "batch"
  periodic {
    crons     = ["0 3 1 1 *", "0 3 1 7 *"]
    time_zone = "Europe/Paris"
  }
  group "report" {
    stop_after_client_disconnect = "5m"
    task "run" {
      driver = "exec"
    }
  }
}
