# Copy to .github/workflows/. Gives a job a new image in staging. An application's pipeline
# starts it with: gh workflow run bump.yml --repo OWNER/REPO -f job=api -f image=shop/api:1.6
#
# Set the secret PUSH_TOKEN to a token that may push to main. A push with the run's own
# token would not start apply.yml.
name: bump

on:
  workflow_dispatch:
    inputs:
      job:
        description: The job's ID
        required: true
      image:
        description: Its new image
        required: true

permissions:
  contents: read

jobs:
  bump:
    runs-on: ubuntu-latest
    env:
      JOB: ${{ inputs.job }}
      IMAGE: ${{ inputs.image }}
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

      - name: Set the image and push
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          # Another bump may push first. This one then starts again from that commit.
          for _ in 1 2 3 4 5; do
            git fetch origin main
            git reset --hard FETCH_HEAD
            jobctl set --target staging -- "$JOB" "image=$IMAGE"
            git add --all
            git diff --cached --quiet && exit 0
            git commit --message "Run $IMAGE as $JOB in staging"
            git push origin HEAD:main && exit 0
          done
          exit 1
