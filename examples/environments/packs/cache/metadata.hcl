app {
  url = "https://example.com/cache"
}

pack {
  name        = "cache"
  description = "A stand-in for a cache server."
  version     = "0.1.0"
}
