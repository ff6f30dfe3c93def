# Copy to .gitlab-ci.yml. Plans each merge request for both targets, and applies each push to
# the default branch: to staging, and then to prod.
#
# A pipeline that is started with JOB and IMAGE, by hand or by an application's trigger, gives
# that job the image in staging. With JOB alone, it opens a merge request that gives prod the
# image of staging.
#
# CI/CD variables, the first three once for each environment scope, "staging" and "prod":
#   NOMAD_ADDR
#   NOMAD_PLAN_TOKEN  masked; its policy cannot submit (examples/acl)
#   NOMAD_TOKEN       masked and protected
#   PUSH_TOKEN        masked and protected; a project token with the scope "write_repository"
variables:
  # With the history, commits are ordered by ancestry and not by time.
  GIT_DEPTH: "0"
  JOB:
    value: ""
    description: A job to bump or to promote
  IMAGE:
    value: ""
    description: Its new image in staging. Leave it empty to take staging's image to prod.

default:
  image: golang:1.26
  before_script:
    - go install github.com/jobctl/jobctl/cmd/jobctl@latest

plan:
  stage: test
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  parallel:
    matrix:
      - TARGET: [staging, prod]
  environment:
    name: $TARGET
    action: verify
  script:
    - NOMAD_TOKEN="$NOMAD_PLAN_TOKEN" jobctl plan --target "$TARGET"

staging:
  stage: deploy
  environment: staging
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB == ""
  script:
    - jobctl apply --target staging

# This ends with healthy canaries, and prints the command that promotes them.
prod:
  stage: deploy
  environment: prod
  needs: [staging]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB == ""
  script:
    - jobctl apply --target prod

.edit:
  stage: deploy
  # One at a time, each from the newest commit.
  resource_group: edit
  before_script:
    - !reference [default, before_script]
    - git config user.name "$GITLAB_USER_NAME"
    - git config user.email "$GITLAB_USER_EMAIL"
    - git fetch origin "$CI_DEFAULT_BRANCH"
    - git reset --hard FETCH_HEAD
    - REMOTE="$CI_SERVER_PROTOCOL://oauth2:$PUSH_TOKEN@$CI_SERVER_HOST:$CI_SERVER_PORT/$CI_PROJECT_PATH.git"

bump:
  extends: .edit
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB != "" && $IMAGE != ""
  script:
    - jobctl set --target staging -- "$JOB" "image=$IMAGE"
    - git add --all
    - if git diff --cached --quiet; then exit 0; fi
    - git commit --message "Run $IMAGE as $JOB in staging"
    - git push "$REMOTE" "HEAD:$CI_DEFAULT_BRANCH"

promote:
  extends: .edit
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB != "" && $IMAGE == ""
  script:
    - jobctl compare -- staging prod "$JOB"
    - jobctl set --from staging --target prod -- "$JOB" image
    - git add --all
    - if git diff --cached --quiet; then exit 0; fi
    - git commit --message "Take $JOB from staging to prod"
    - git push --push-option merge_request.create "$REMOTE" "HEAD:refs/heads/promote-$CI_JOB_ID"
