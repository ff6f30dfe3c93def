# Copy to .github/workflows/. Adds a "Run workflow" button that forces one job.
# It uses the variable and the environment of apply.yml.
name: force

on:
  workflow_dispatch:
    inputs:
      job:
        description: The job, as ID or NAMESPACE/ID
        required: true
      replace:
        description: Replace every allocation, healthy or not
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  force:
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

      # Inputs pass through the environment, so that the shell never reads them as code.
      - run: exec jobctl force --replace="$REPLACE" -- "$JOB"
        env:
          JOB: ${{ inputs.job }}
          REPLACE: ${{ inputs.replace }}
          NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}
          NOMAD_TOKEN: ${{ secrets.NOMAD_TOKEN }}
