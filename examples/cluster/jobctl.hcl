project = "shop"

manage {
  namespaces = ["cluster/namespaces/*"]
  node_pools = ["cluster/pools/*"]
  policies   = ["cluster/policies/*"]
  variables  = ["secrets/**"]
  volumes    = ["volumes/*"]
}

policy "api-secrets" {
  description = "The API reads the database's password"
  job         = "shop/api"
}
