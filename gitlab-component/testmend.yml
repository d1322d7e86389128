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
    reports:
      description: "Report files, folders or globs, one a line. Without any, the usual places are searched."
      default: ""
    shards:
      description: "How many shards to expect, for formats that do not say."
      type: number
      default: 0
    config:
      description: "The settings file. By default, the nearest testmend.yaml."
      default: ""
    profile:
      description: "A named set of settings under `profiles` in the settings file."
      default: ""
    summary:
      description: "Write the markdown summary to this file."
      default: "testmend/summary.md"
    summary-template:
      description: "A MiniJinja template that replaces the built-in one for the summary and the comment."
      default: ""
    json:
      description: "Write the JSON result to this file."
      default: "testmend/result.json"
    junit:
      description: "Write one merged JUnit report to this file."
      default: "testmend/junit.xml"
    html:
      description: "Write a self-contained HTML report to this file."
      default: "testmend/report.html"
    patch:
      description: "Write the fixes as a patch to this file."
      default: "testmend/fixes.patch"
    code-quality:
      description: "Write a GitLab code-quality report to this file."
      default: "testmend/code-quality.json"
    dotenv:
      description: "Write the totals, counts and addresses to this file, as a GitLab dotenv report."
      default: "testmend/result.env"
    job-summary:
      description: "On GitHub, add the summary to the job's page. Default: `true`."
      type: boolean
      default: true
    annotations:
      description: "On GitHub, annotate the failing lines. Default: `true`."
      type: boolean
      default: true
    fail-on:
      description: "What makes the exit code 1: any failure or an incomplete run, only bugs and an incomplete run, or nothing. Default: `failure`."
      options: ["", "failure", "bug", "never"]
      default: ""
    autofix:
      description: "Heal broken tests. `false` stops after diagnosis. Default: `true`."
      type: boolean
      default: true
    verify:
      description: "Prove each fix by re-running the tests that use it. Default: `true`."
      type: boolean
      default: true
    verify-command:
      description: "The shell command that runs the tests. By default, the project's Playwright."
      default: ""
    verify-timeout:
      description: "The time limit for all re-runs together. What is proven by then is kept. Default: `20m`."
      default: ""
    replay:
      description: "With no baseline, run the broken tests at the last green commit to see what they meant. Default: `true`."
      type: boolean
      default: true
    min-score:
      description: "The confidence, 0 to 100, that a fix needs. Default: `80`."
      type: number
      default: 80
    paths:
      description: "Globs of the files that may be edited, one a line. By default, test files and their page objects and helpers."
      default: ""
    publish:
      description: "Where fixes go: nowhere, onto the branch under test, to a heal branch, or into a pull or merge request. Default: `none`."
      options: ["", "none", "commit", "branch", "pr", "mr"]
      default: ""
    dry-run:
      description: "Write nothing remote. Default: `false`."
      type: boolean
      default: false
    branches:
      description: "Branches whose runs may publish, one a line. By default the default branch; for `commit`, the one under test."
      default: ""
    draft:
      description: "Open requests as drafts. Default: `true`."
      type: boolean
      default: true
    labels:
      description: "Labels for each new request, one a line."
      default: ""
    reviewers:
      description: "Reviewers for each new request, one a line: user names, GitHub teams as `org/team`, or Bitbucket UUIDs."
      default: ""
    comment:
      description: "Keep one comment with the summary on the pull or merge request under test. Default: `true`."
      type: boolean
      default: true
    signed-commits:
      description: "On GitHub, make commits through the API, which signs those of an app or of the Actions token. Default: `false`."
      type: boolean
      default: false
    forge:
      description: "What the host of `origin` runs, where neither CI nor its name says."
      options: ["", "github", "gitlab", "bitbucket"]
      default: ""
    max-open-prs:
      description: "How many heal requests may be open at once. Default: `3`."
      type: number
      default: 3
    branch-prefix:
      description: "The start of each heal branch's name. Default: `testmend/heal/`."
      default: ""
    commit-message:
      description: "The subject of each heal commit. Default: `test: heal broken locators`."
      default: ""
    max-fixes-per-day:
      description: "Publications per repository in 24 hours. A batch of fixes is one. Default: `5`."
      type: number
      default: 5
    target-cooldown:
      description: "The wait before the same call site is published again. Default: `1h`."
      default: ""
    state:
      description: "Where baselines, history and the ledger live: a folder, `remote` (a git ref; the default in CI) or `none`."
      default: ""
    network-timeout:
      description: "How long to wait for an answer from the git server, the forge's API or a deploy platform. Default: `1m`."
      default: ""
    model:
      description: "The model for what locator healing cannot fix: `anthropic/ID` or `openai/ID`. Without it, none is contacted."
      default: ""
    model-url:
      description: "The base address of the model's API, such as `http://localhost:8080/v1`. By default, the provider's own."
      default: ""
    model-price:
      description: "`IN,OUT`: dollars per million tokens, for a model that is not in the built-in table."
      default: ""
    model-timeout:
      description: "The time limit for each of the model's replies. Default: `10m`."
      default: ""
    model-screenshots:
      description: "Show the model a screenshot of the failure, unless the page's text holds a secret. Default: `true`."
      type: boolean
      default: true
    anthropic-version:
      description: "The version of Anthropic's API to ask for. Default: `2026-10-21`."
      default: ""
    rules:
      description: "Your conventions for tests, in plain words, for the model to follow."
      default: ""
    max-budget-usd:
      description: "The most that the model may cost in one run, in dollars. Default: `50`."
      type: number
      default: 50
    max-turns-per-issue:
      description: "The most replies that the model gives on one issue. Default: `50`."
      type: number
      default: 50
    max-parallel-workers:
      description: "How many issues the model works on at a time. Default: `2`."
      type: number
      default: 2
    skip-after-consecutive-unfixed:
      description: "Stop asking the model after this many issues in a row stay unfixed. 0 never stops. Default: `3`."
      type: number
      default: 3
    transcripts:
      description: "The folder for the model's transcripts. Default: `testmend-transcripts`."
      default: ""
    routine:
      description: "The id of the Claude Code routine that fixes failed builds. Its token is TESTMEND_ROUTINE_TOKEN."
      default: ""
    routine-url:
      description: "The routine's whole `/fire` address, or the root of its API. By default, Anthropic's."
      default: ""
    max-handoffs-per-project:
      description: "Hand-overs for one project in 24 hours. Default: `2`."
      type: number
      default: 2
    max-handoffs-per-day:
      description: "Hand-overs for all projects in 24 hours. Default: `6`."
      type: number
      default: 6
    deploy-projects:
      description: "The Vercel projects and Render services to watch, by name or id, one a line. By default, all."
      default: ""
    vercel-team:
      description: "The id or slug of the Vercel team. Its token is VERCEL_TOKEN."
      default: ""
    vercel-url:
      description: "The root of Vercel's API. Default: `https://api.vercel.com`."
      default: ""
    render-url:
      description: "The root of Render's API. Its key is RENDER_API_KEY. Default: `https://api.render.com/v1`."
      default: ""
    # end generated
---
.$[[ inputs.job-name ]]-settings:
  variables:
    TESTMEND_IMAGE: $[[ inputs.testmend-image ]]
    TESTMEND_DIRECTORY: $[[ inputs.working-directory ]]
    # generated: variables
    TESTMEND_INPUT_REPORTS: $[[ inputs.reports ]]
    TESTMEND_INPUT_SHARDS: $[[ inputs.shards ]]
    TESTMEND_INPUT_CONFIG: $[[ inputs.config ]]
    TESTMEND_INPUT_PROFILE: $[[ inputs.profile ]]
    TESTMEND_INPUT_SUMMARY: $[[ inputs.summary ]]
    TESTMEND_INPUT_SUMMARY_TEMPLATE: $[[ inputs.summary-template ]]
    TESTMEND_INPUT_JSON: $[[ inputs.json ]]
    TESTMEND_INPUT_JUNIT: $[[ inputs.junit ]]
    TESTMEND_INPUT_HTML: $[[ inputs.html ]]
    TESTMEND_INPUT_PATCH: $[[ inputs.patch ]]
    TESTMEND_INPUT_CODE_QUALITY: $[[ inputs.code-quality ]]
    TESTMEND_INPUT_DOTENV: $[[ inputs.dotenv ]]
    TESTMEND_INPUT_JOB_SUMMARY: $[[ inputs.job-summary ]]
    TESTMEND_INPUT_ANNOTATIONS: $[[ inputs.annotations ]]
    TESTMEND_INPUT_FAIL_ON: $[[ inputs.fail-on ]]
    TESTMEND_INPUT_AUTOFIX: $[[ inputs.autofix ]]
    TESTMEND_INPUT_VERIFY: $[[ inputs.verify ]]
    TESTMEND_INPUT_VERIFY_COMMAND: $[[ inputs.verify-command ]]
    TESTMEND_INPUT_VERIFY_TIMEOUT: $[[ inputs.verify-timeout ]]
    TESTMEND_INPUT_REPLAY: $[[ inputs.replay ]]
    TESTMEND_INPUT_MIN_SCORE: $[[ inputs.min-score ]]
    TESTMEND_INPUT_PATHS: $[[ inputs.paths ]]
    TESTMEND_INPUT_PUBLISH: $[[ inputs.publish ]]
    TESTMEND_INPUT_DRY_RUN: $[[ inputs.dry-run ]]
    TESTMEND_INPUT_BRANCHES: $[[ inputs.branches ]]
    TESTMEND_INPUT_DRAFT: $[[ inputs.draft ]]
    TESTMEND_INPUT_LABELS: $[[ inputs.labels ]]
    TESTMEND_INPUT_REVIEWERS: $[[ inputs.reviewers ]]
    TESTMEND_INPUT_COMMENT: $[[ inputs.comment ]]
    TESTMEND_INPUT_SIGNED_COMMITS: $[[ inputs.signed-commits ]]
    TESTMEND_INPUT_FORGE: $[[ inputs.forge ]]
    TESTMEND_INPUT_MAX_OPEN_PRS: $[[ inputs.max-open-prs ]]
    TESTMEND_INPUT_BRANCH_PREFIX: $[[ inputs.branch-prefix ]]
    TESTMEND_INPUT_COMMIT_MESSAGE: $[[ inputs.commit-message ]]
    TESTMEND_INPUT_MAX_FIXES_PER_DAY: $[[ inputs.max-fixes-per-day ]]
    TESTMEND_INPUT_TARGET_COOLDOWN: $[[ inputs.target-cooldown ]]
    TESTMEND_INPUT_STATE: $[[ inputs.state ]]
    TESTMEND_INPUT_NETWORK_TIMEOUT: $[[ inputs.network-timeout ]]
    TESTMEND_INPUT_MODEL: $[[ inputs.model ]]
    TESTMEND_INPUT_MODEL_URL: $[[ inputs.model-url ]]
    TESTMEND_INPUT_MODEL_PRICE: $[[ inputs.model-price ]]
    TESTMEND_INPUT_MODEL_TIMEOUT: $[[ inputs.model-timeout ]]
    TESTMEND_INPUT_MODEL_SCREENSHOTS: $[[ inputs.model-screenshots ]]
    TESTMEND_INPUT_ANTHROPIC_VERSION: $[[ inputs.anthropic-version ]]
    TESTMEND_INPUT_RULES: $[[ inputs.rules ]]
    TESTMEND_INPUT_MAX_BUDGET_USD: $[[ inputs.max-budget-usd ]]
    TESTMEND_INPUT_MAX_TURNS_PER_ISSUE: $[[ inputs.max-turns-per-issue ]]
    TESTMEND_INPUT_MAX_PARALLEL_WORKERS: $[[ inputs.max-parallel-workers ]]
    TESTMEND_INPUT_SKIP_AFTER_CONSECUTIVE_UNFIXED: $[[ inputs.skip-after-consecutive-unfixed ]]
    TESTMEND_INPUT_TRANSCRIPTS: $[[ inputs.transcripts ]]
    TESTMEND_INPUT_ROUTINE: $[[ inputs.routine ]]
    TESTMEND_INPUT_ROUTINE_URL: $[[ inputs.routine-url ]]
    TESTMEND_INPUT_MAX_HANDOFFS_PER_PROJECT: $[[ inputs.max-handoffs-per-project ]]
    TESTMEND_INPUT_MAX_HANDOFFS_PER_DAY: $[[ inputs.max-handoffs-per-day ]]
    TESTMEND_INPUT_DEPLOY_PROJECTS: $[[ inputs.deploy-projects ]]
    TESTMEND_INPUT_VERCEL_TEAM: $[[ inputs.vercel-team ]]
    TESTMEND_INPUT_VERCEL_URL: $[[ inputs.vercel-url ]]
    TESTMEND_INPUT_RENDER_URL: $[[ inputs.render-url ]]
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
    give CONFIG "${TESTMEND_INPUT_CONFIG:-}"
    give PROFILE "${TESTMEND_INPUT_PROFILE:-}"
    give SUMMARY_TEMPLATE "${TESTMEND_INPUT_SUMMARY_TEMPLATE:-}"
    give JOB_SUMMARY "${TESTMEND_INPUT_JOB_SUMMARY:-}" true
    give ANNOTATIONS "${TESTMEND_INPUT_ANNOTATIONS:-}" true
    give FAIL_ON "${TESTMEND_INPUT_FAIL_ON:-}"
    give AUTOFIX "${TESTMEND_INPUT_AUTOFIX:-}" true
    give VERIFY "${TESTMEND_INPUT_VERIFY:-}" true
    give VERIFY_COMMAND "${TESTMEND_INPUT_VERIFY_COMMAND:-}"
    give VERIFY_TIMEOUT "${TESTMEND_INPUT_VERIFY_TIMEOUT:-}"
    give REPLAY "${TESTMEND_INPUT_REPLAY:-}" true
    give MIN_SCORE "${TESTMEND_INPUT_MIN_SCORE:-}" 80
    give PATHS "${TESTMEND_INPUT_PATHS:-}"
    give PUBLISH "${TESTMEND_INPUT_PUBLISH:-}"
    give DRY_RUN "${TESTMEND_INPUT_DRY_RUN:-}" false
    give BRANCHES "${TESTMEND_INPUT_BRANCHES:-}"
    give DRAFT "${TESTMEND_INPUT_DRAFT:-}" true
    give LABELS "${TESTMEND_INPUT_LABELS:-}"
    give REVIEWERS "${TESTMEND_INPUT_REVIEWERS:-}"
    give COMMENT "${TESTMEND_INPUT_COMMENT:-}" true
    give SIGNED_COMMITS "${TESTMEND_INPUT_SIGNED_COMMITS:-}" false
    give FORGE "${TESTMEND_INPUT_FORGE:-}"
    give MAX_OPEN_PRS "${TESTMEND_INPUT_MAX_OPEN_PRS:-}" 3
    give BRANCH_PREFIX "${TESTMEND_INPUT_BRANCH_PREFIX:-}"
    give COMMIT_MESSAGE "${TESTMEND_INPUT_COMMIT_MESSAGE:-}"
    give MAX_FIXES_PER_DAY "${TESTMEND_INPUT_MAX_FIXES_PER_DAY:-}" 5
    give TARGET_COOLDOWN "${TESTMEND_INPUT_TARGET_COOLDOWN:-}"
    give STATE "${TESTMEND_INPUT_STATE:-}"
    give NETWORK_TIMEOUT "${TESTMEND_INPUT_NETWORK_TIMEOUT:-}"
    give MODEL "${TESTMEND_INPUT_MODEL:-}"
    give MODEL_URL "${TESTMEND_INPUT_MODEL_URL:-}"
    give MODEL_PRICE "${TESTMEND_INPUT_MODEL_PRICE:-}"
    give MODEL_TIMEOUT "${TESTMEND_INPUT_MODEL_TIMEOUT:-}"
    give MODEL_SCREENSHOTS "${TESTMEND_INPUT_MODEL_SCREENSHOTS:-}" true
    give ANTHROPIC_VERSION "${TESTMEND_INPUT_ANTHROPIC_VERSION:-}"
    give RULES "${TESTMEND_INPUT_RULES:-}"
    give MAX_BUDGET_USD "${TESTMEND_INPUT_MAX_BUDGET_USD:-}" 50
    give MAX_TURNS_PER_ISSUE "${TESTMEND_INPUT_MAX_TURNS_PER_ISSUE:-}" 50
    give MAX_PARALLEL_WORKERS "${TESTMEND_INPUT_MAX_PARALLEL_WORKERS:-}" 2
    give SKIP_AFTER_CONSECUTIVE_UNFIXED "${TESTMEND_INPUT_SKIP_AFTER_CONSECUTIVE_UNFIXED:-}" 3
    give TRANSCRIPTS "${TESTMEND_INPUT_TRANSCRIPTS:-}"
    give ROUTINE "${TESTMEND_INPUT_ROUTINE:-}"
    give ROUTINE_URL "${TESTMEND_INPUT_ROUTINE_URL:-}"
    give MAX_HANDOFFS_PER_PROJECT "${TESTMEND_INPUT_MAX_HANDOFFS_PER_PROJECT:-}" 2
    give MAX_HANDOFFS_PER_DAY "${TESTMEND_INPUT_MAX_HANDOFFS_PER_DAY:-}" 6
    give DEPLOY_PROJECTS "${TESTMEND_INPUT_DEPLOY_PROJECTS:-}"
    give VERCEL_TEAM "${TESTMEND_INPUT_VERCEL_TEAM:-}"
    give VERCEL_URL "${TESTMEND_INPUT_VERCEL_URL:-}"
    give RENDER_URL "${TESTMEND_INPUT_RENDER_URL:-}"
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
  # The shard's own script ends with this one, so that an application that it started is still up.
  script:
    - *prepare
    - |
      # GitLab cuts a slug at 63 characters, where two shards' names may still be the same.
      name=$CI_JOB_NAME_SLUG
      if [ ${#name} -ge 62 ]; then name=$name-$CI_JOB_ID; fi
      testmend fix --fail-on never --json "$CI_PROJECT_DIR/testmend-shards/$name.json"
      exit "${TESTS_EXIT_CODE:-0}"
  artifacts:
    when: always
    paths:
      - testmend-shards/
      # For `testmend fix --run ID` on your own machine.
      - $[[ inputs.working-directory ]]/blob-report/
      - $[[ inputs.working-directory ]]/testmend-transcripts/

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
      give REPORTS "${TESTMEND_INPUT_REPORTS:-}"
      give SHARDS "${TESTMEND_INPUT_SHARDS:-}" 0
      give SUMMARY "$CI_PROJECT_DIR/${TESTMEND_INPUT_SUMMARY:-}"
      give JSON "$CI_PROJECT_DIR/${TESTMEND_INPUT_JSON:-}"
      give JUNIT "$CI_PROJECT_DIR/${TESTMEND_INPUT_JUNIT:-}"
      give HTML "$CI_PROJECT_DIR/${TESTMEND_INPUT_HTML:-}"
      give PATCH "$CI_PROJECT_DIR/${TESTMEND_INPUT_PATCH:-}"
      give CODE_QUALITY "$CI_PROJECT_DIR/${TESTMEND_INPUT_CODE_QUALITY:-}"
      give DOTENV "$CI_PROJECT_DIR/${TESTMEND_INPUT_DOTENV:-}"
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
      - $[[ inputs.dotenv ]]
      - $[[ inputs.working-directory ]]/testmend-transcripts/
    reports:
      junit: $[[ inputs.junit ]]
      codequality: $[[ inputs.code-quality ]]
      dotenv: $[[ inputs.dotenv ]]
