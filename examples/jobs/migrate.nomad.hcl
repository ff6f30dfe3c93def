job "migrate" {
  type = "batch"

  group "migrate" {
    task "migrate" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo the schema is up to date"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
