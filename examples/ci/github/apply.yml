# Copy to .github/workflows/. Applies each push to main.
#
# Set the variable NOMAD_ADDR. Put the secret NOMAD_TOKEN in an environment named
# "production" that only main may use, so that no pull request can read it.
#
# It needs no concurrency group: runs wait for each other at the gate, job by job,
# and an older commit never overwrites a newer one.
name: apply

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  apply:
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v5
        with:
          # With the history, commits are ordered by ancestry and not by time.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/jobctl/jobctl/cmd/jobctl@latest

      # Add --prune to stop the jobs that leave Git. With exec, a cancelled run's
      # signal reaches jobctl, which releases its leases.
      - run: exec jobctl apply
        env:
          NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}
          NOMAD_TOKEN: ${{ secrets.NOMAD_TOKEN }}
