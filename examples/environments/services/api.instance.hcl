source = "../templates/service.nomad.hcl"

target "staging" {
  vars = {
    image = "shop/api:1.5"
  }
}

target "prod" {
  vars = {
    image = "shop/api:1.4"
    count = 3
  }
}
