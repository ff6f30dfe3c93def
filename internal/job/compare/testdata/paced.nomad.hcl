job "paced" {
  type = "system"
  update {
    stagger = "1m"
  }
  group "agent" {
    task "run" {
      driver = "exec"
    }
  }
}
