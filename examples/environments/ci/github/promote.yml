# Copy to .github/workflows/. Opens a pull request that gives a job in prod the image that
# it has in staging. plan.yml plans it, and merging it applies it.
#
# Set the secret PUSH_TOKEN to a token that may push and open pull requests.
name: promote

on:
  workflow_dispatch:
    inputs:
      job:
        description: The job's ID
        required: true

permissions:
  contents: read

jobs:
  promote:
    runs-on: ubuntu-latest
    env:
      JOB: ${{ inputs.job }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: main
          token: ${{ secrets.PUSH_TOKEN }}
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/jobctl/jobctl/cmd/jobctl@latest

      - run: jobctl compare --output markdown -- staging prod "$JOB" > "$RUNNER_TEMP/before.md"
      - run: jobctl set --from staging --target prod -- "$JOB" image

      - name: Open a pull request
        run: |
          git add --all
          git diff --cached --quiet && exit 0
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          git switch --create "promote-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git commit --message "Take $JOB from staging to prod"
          git push --set-upstream origin HEAD
          gh pr create --base main --title "Take $JOB from staging to prod" --body-file "$RUNNER_TEMP/before.md"
        env:
          GH_TOKEN: ${{ secrets.PUSH_TOKEN }}
