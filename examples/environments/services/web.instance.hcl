source = "../templates/service.nomad.hcl"

target "staging" {
  vars = {
    image = "shop/web:2.0"
  }
}

target "prod" {
  vars = {
    image = "shop/web:2.0"
    count = 2
  }
}
