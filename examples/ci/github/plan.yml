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
        # Every workflow comments as the same user, so a marker tells this comment from theirs.
        run: |
          marker='<!-- jobctl plan -->'
          { echo "$marker"; cat "$RUNNER_TEMP/plan.md"; } > "$RUNNER_TEMP/comment.md"
          id=$(gh api --paginate "repos/{owner}/{repo}/issues/$NUMBER/comments" \
            --jq ".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$marker\"))) | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "repos/{owner}/{repo}/issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
