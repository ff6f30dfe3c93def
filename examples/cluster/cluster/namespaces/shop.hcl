name        = "shop"
description = "The web shop"

meta {
  owner = "shop-team"
}
