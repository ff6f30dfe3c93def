project = "verify"

rollout "shop" {
  depends_on = ["shop-smoke"]

  # At most 5 % of the canary's orders may fail.
  verify "errors" {
    query    = <<-EOT
      sum(rate(shop_orders_failed_total{alloc_id=~"$allocs"}[1m]))
        / sum(rate(shop_orders_total{alloc_id=~"$allocs"}[1m]))
    EOT
    max      = 0.05
    interval = "5s"
    duration = "30s"
  }

  verify "smoke" {
    job = "shop-smoke"
  }

  verify "soak" {
    duration = "30s"
  }
}
