# The testmend component. templates/testmend.yml is a copy, because GitLab looks for components only there.
spec:
  inputs:
    testmend-image:
      description: testmend's own image, which supplies the binary.
    image:
      description: The image of the last job. Name your Playwright image to verify there. By default, testmend-image.
      default: $TESTMEND_IMAGE
    setup:
      description: Commands that prepare the last job, such as `npm ci`.
      type: array
      default: ["true"]
    job-name:
      description: The last job's name. NAME-install fetches the binary, and shards extend .NAME-shard.
      default: testmend
    stage:
      description: The last job's stage. It gets the artifacts of all earlier stages.
      default: .post
    command:
      description: What the last job does.
      options: [run, fix, report, handoff, handoff sync]
      default: run
    arguments:
      description: More arguments for the command, separated by spaces.
      default: ""
    working-directory:
      description: The folder to work in. Relative paths start there, except those of the output files.
      default: .
    # generated: inputs
    # end generated
---
.$[[ inputs.job-name ]]-settings:
  variables:
    TESTMEND_IMAGE: $[[ inputs.testmend-image ]]
    TESTMEND_DIRECTORY: $[[ inputs.working-directory ]]
    # generated: variables
    # end generated

# A typed input always has a value, so one at its default counts as not given and leaves testmend.yaml in charge.
.$[[ inputs.job-name ]]-prepare:
  script: &prepare |
    cd "$CI_PROJECT_DIR/$TESTMEND_DIRECTORY"
    PATH="$PATH:$CI_PROJECT_DIR/.testmend-bin"
    give() {
      if [ -n "$2" ] && [ "$2" != "${3:-}" ]; then export "TESTMEND_$1=$2"; fi
    }
    # generated: gives
    # end generated

$[[ inputs.job-name ]]-install:
  stage: .pre
  image:
    name: $[[ inputs.testmend-image ]]
    entrypoint: [""]
  inherit:
    default: [tags, interruptible]
  variables:
    GIT_STRATEGY: none
  script:
    - mkdir -p .testmend-bin && cp "$(command -v testmend)" .testmend-bin/
  artifacts:
    paths: [.testmend-bin/testmend]
    expire_in: 1 week

.$[[ inputs.job-name ]]-shard:
  extends: .$[[ inputs.job-name ]]-settings
  variables:
    RUNNER_AFTER_SCRIPT_TIMEOUT: 25m
  after_script:
    - *prepare
    - |
      # GitLab cuts a slug at 63 characters, where two shards' names may still be the same.
      name=$CI_JOB_NAME_SLUG
      if [ ${#name} -ge 62 ]; then name=$name-$CI_JOB_ID; fi
      testmend fix --fail-on never --json "$CI_PROJECT_DIR/testmend-shards/$name.json"
  artifacts:
    when: always
    paths: [testmend-shards/]

$[[ inputs.job-name ]]:
  extends: .$[[ inputs.job-name ]]-settings
  stage: $[[ inputs.stage ]]
  when: always
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  inherit:
    default: [tags, interruptible]
  # A token scoped to this environment reaches no job that runs test code.
  environment:
    name: testmend
    action: prepare
  variables:
    TESTMEND_WORDS: $[[ inputs.command ]] $[[ inputs.arguments ]]
  before_script: $[[ inputs.setup ]]
  script:
    - *prepare
    - |
      # generated: last-gives
      # end generated
      if [ -d "$CI_PROJECT_DIR/testmend-shards" ]; then
        give REPORTS "$(printf '%s\n' "$CI_PROJECT_DIR/testmend-shards" "${TESTMEND_REPORTS:-}")"
      fi
      code=0
      set -f
      # shellcheck disable=SC2086
      testmend $TESTMEND_WORDS || code=$?
      set +f
      # Nothing to fix, a fix under way, a cap and a lock are all in a schedule's ordinary course.
      case "$code $TESTMEND_WORDS" in [2346]" handoff"*) code=0 ;; esac
      exit "$code"
  artifacts:
    when: always
    expose_as: testmend
    paths:
      - $[[ inputs.summary ]]
      - $[[ inputs.html ]]
      - $[[ inputs.patch ]]
      - $[[ inputs.json ]]
      - $[[ inputs.junit ]]
      - $[[ inputs.code-quality ]]
    reports:
      junit: $[[ inputs.junit ]]
      codequality: $[[ inputs.code-quality ]]
      dotenv: $[[ inputs.dotenv ]]
