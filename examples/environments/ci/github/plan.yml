# Copy to .github/workflows/. Plans each pull request for both targets, into the run's summary.
#
# Create the environments "staging-plan" and "prod-plan", each with the variable NOMAD_ADDR
# and the secret NOMAD_TOKEN. Give those tokens a policy that cannot submit (examples/acl).
name: plan

on: pull_request

permissions:
  contents: read

jobs:
  plan:
    # Forks get no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [staging, prod]
    environment: ${{ matrix.target }}-plan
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

      - run: jobctl plan --target "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
          NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}
          NOMAD_TOKEN: ${{ secrets.NOMAD_TOKEN }}
