source = "../packs/cache"

target "prod" {
  vars = {
    memory = 32
  }
}
