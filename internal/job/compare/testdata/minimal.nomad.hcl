job "minimal" {
  group "web" {
    task "app" {
      driver = "docker"
      config {
        image = "nginx:1.27"
      }
    }
  }
}
