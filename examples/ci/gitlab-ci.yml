# Copy to .gitlab-ci.yml. Plans each merge request, plans and applies each push to the
# default branch, and forces a job from "New pipeline" when JOB is filled in.
#
# CI/CD variables:
#   NOMAD_ADDR
#   NOMAD_PLAN_TOKEN  masked; its policy cannot submit (examples/acl)
#   NOMAD_TOKEN       masked and protected, with the environment scope "production"
#   COMMENT_TOKEN     optional and masked; a Reporter's token with the scope "api"
variables:
  # With the history, commits are ordered by ancestry and not by time.
  GIT_DEPTH: "0"
  JOB:
    value: ""
    description: A job to force, as ID or NAMESPACE/ID
  REPLACE:
    value: "false"
    options: ["false", "true"]
    description: Replace every allocation of JOB, healthy or not

default:
  image: golang:1.26
  before_script:
    - go install github.com/jobctl/jobctl/cmd/jobctl@latest

plan:
  stage: test
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # In the checkout, the file would count as a change that is not committed.
    - NOMAD_TOKEN="$NOMAD_PLAN_TOKEN" jobctl plan --output markdown > /tmp/plan.md || status=$?
    - mv /tmp/plan.md .
    - cat plan.md
    - exit "${status:-0}"
  # A plan that failed has still written its errors.
  after_script:
    - |
      if [ -n "$COMMENT_TOKEN" ] && [ -s plan.md ]; then
        curl --fail --silent --show-error --output /dev/null \
          --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@plan.md \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
  artifacts:
    when: always
    expose_as: plan
    paths: [plan.md]

save-plan:
  stage: test
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB == ""
  script:
    # Add --prune to stop the jobs that are removed from Git.
    - NOMAD_TOKEN="$NOMAD_PLAN_TOKEN" jobctl plan --out /tmp/jobctl.plan
    - mv /tmp/jobctl.plan .
  artifacts:
    paths: [jobctl.plan]

# If a job changes in Nomad after the plan, nothing is applied: run a new pipeline.
apply:
  stage: deploy
  environment: production
  needs: [save-plan]
  rules:
    # Add "when: manual" to this rule to have a person approve the plan.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB == ""
  script:
    - mv jobctl.plan /tmp/
    - jobctl apply --plan /tmp/jobctl.plan

force:
  stage: deploy
  environment: production
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $JOB != ""
  script:
    - jobctl force --replace="$REPLACE" -- "$JOB"
