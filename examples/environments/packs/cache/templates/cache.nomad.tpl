job [[ var "job_name" . | quote ]] {
  update {
    health_check     = "task_states"
    min_healthy_time = "2s"
  }

  group "cache" {
    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while :; do sleep 5; done"]
      }

      resources {
        cpu    = 20
        memory = [[ var "memory" . ]]
      }
    }
  }
}
