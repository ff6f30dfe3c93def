# Copy to .github/workflows/. Plans each push to main, and applies exactly that plan.
#
# Set the variable NOMAD_ADDR and the secret NOMAD_PLAN_TOKEN. Put the secret NOMAD_TOKEN
# in an environment named "production" that only main may use, so that no pull request can
# read it. Give the environment required reviewers to approve the plan in the run's summary.
#
# If a job changes in Nomad after the plan, nothing is applied: re-run all jobs.
name: apply

on:
  push:
    branches: [main]

permissions:
  contents: read

# A push is planned once the one before it is applied, which would outdate its plan.
concurrency:
  group: apply

env:
  NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}

jobs:
  plan:
    runs-on: ubuntu-latest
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

      # Add --prune to stop the jobs that are removed from Git.
      - run: jobctl plan --out "$RUNNER_TEMP/jobctl.plan"
        env:
          NOMAD_TOKEN: ${{ secrets.NOMAD_PLAN_TOKEN }}
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/jobctl.plan
          overwrite: true

  apply:
    needs: plan
    runs-on: ubuntu-latest
    environment: production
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
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}

      # With exec, a cancelled run's signal reaches jobctl, which releases its leases.
      - run: exec jobctl apply --plan "$RUNNER_TEMP/jobctl.plan"
        env:
          NOMAD_TOKEN: ${{ secrets.NOMAD_TOKEN }}
