# Copy to .github/workflows/. Applies each push to main: to staging, and then to prod.
#
# Create the environments "staging" and "prod", which only main may use, each with the
# variable NOMAD_ADDR and the secret NOMAD_TOKEN.
name: apply

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: apply

jobs:
  staging:
    runs-on: ubuntu-latest
    environment: staging
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/jobctl/jobctl/cmd/jobctl@latest

      # With exec, a cancelled run's signal reaches jobctl, which releases its leases.
      - run: exec jobctl apply --target staging
        env:
          NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}
          NOMAD_TOKEN: ${{ secrets.NOMAD_TOKEN }}

  # This ends with healthy canaries, and prints the command that promotes them.
  prod:
    needs: staging
    runs-on: ubuntu-latest
    environment: prod
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/jobctl/jobctl/cmd/jobctl@latest

      - run: exec jobctl apply --target prod
        env:
          NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}
          NOMAD_TOKEN: ${{ secrets.NOMAD_TOKEN }}
