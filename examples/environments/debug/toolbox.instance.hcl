# Only staging includes this folder.
source = "../templates/service.nomad.hcl"
vars   = { image = "shop/toolbox:1" }
