# A client joins it with node_pool = "batch" in its own configuration.
node_pool "batch" {
  description = "Nodes for reports and imports"
}
