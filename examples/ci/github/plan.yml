# Copy to .github/workflows/. Plans each pull request and keeps one comment up to date.
#
# Set the variable NOMAD_ADDR and the secret NOMAD_PLAN_TOKEN. Give that token a
# policy that cannot submit (examples/acl): anyone who can push a branch can read it.
name: plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    env:
      # Forks and Dependabot get no secrets, so their files are only validated.
      CAN_PLAN: ${{ secrets.NOMAD_PLAN_TOKEN != '' }}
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

      - if: env.CAN_PLAN != 'true'
        run: jobctl validate

      - id: plan
        if: env.CAN_PLAN == 'true'
        run: jobctl plan --output markdown > "$RUNNER_TEMP/plan.md"
        env:
          NOMAD_ADDR: ${{ vars.NOMAD_ADDR }}
          NOMAD_TOKEN: ${{ secrets.NOMAD_PLAN_TOKEN }}

      # A plan that failed has still written its errors.
      - name: Comment
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
