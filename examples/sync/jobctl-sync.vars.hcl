repo = "https://git.example.com/acme/infra.git"
