type      = "host"
name      = "api-data"
namespace = "shop"
plugin_id = "mkdir"

# The exec driver runs a task as nobody.
parameters {
  mode = "0700"
  uid  = 65534
}

capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}
