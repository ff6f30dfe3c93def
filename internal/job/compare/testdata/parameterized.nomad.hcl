job "parameterized" {
  type = "sysbatch"
  parameterized {
    meta_required = ["customer"]
  }
  group "export" {
    task "run" {
      driver = "exec"
      dispatch_payload {
        file = "input.json"
      }
    }
  }
}
