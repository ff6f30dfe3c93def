job "unpaced" {
  update {
    max_parallel = 0
  }
  group "idle" {
    count = 0
    reschedule {
      attempts  = 0
      unlimited = false
    }
    task "run" {
      driver = "exec"
    }
  }
}
