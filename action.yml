name: testmend
description: Merges sharded test reports, diagnoses failures, and heals stale Playwright locators without hiding bugs.
branding:
  icon: tool
  color: green

inputs:
  command:
    description: "`run`, `fix`, `report`, `handoff` or `handoff sync`."
    default: run
  arguments:
    description: More arguments for the command, one a line.
  working-directory:
    description: The folder to work in. Relative paths in other inputs start there.
    default: .
  token:
    description: The token for the repository and its API.
    default: ${{ github.token }}
  webhook-url:
    description: The address to announce findings to. Pass it from a secret.
  binary:
    description: The path of a testmend binary to use. By default, the release that matches the action's ref.
  releases-url:
    description: A mirror of the releases, with a folder for each tag. By default, those of the action's repository.
  # generated: inputs
  reports:
    description: "Report files, folders or globs, one a line. Without any, the usual places are searched."
  shards:
    description: "How many shards to expect, for formats that do not say."
  config:
    description: "The settings file. By default, the nearest testmend.yaml."
  profile:
    description: "A named set of settings under `profiles` in the settings file."
  summary:
    description: "Write the markdown summary to this file."
  summary-template:
    description: "A MiniJinja template that replaces the built-in one for the summary and the comment."
  json:
    description: "Write the JSON result to this file."
  junit:
    description: "Write one merged JUnit report to this file."
  html:
    description: "Write a self-contained HTML report to this file."
  patch:
    description: "Write the fixes as a patch to this file."
  code-quality:
    description: "Write a GitLab code-quality report to this file."
  dotenv:
    description: "Write the totals, counts and addresses to this file, as a GitLab dotenv report."
  job-summary:
    description: "On GitHub, add the summary to the job's page. Default: `true`."
  annotations:
    description: "On GitHub, annotate the failing lines. Default: `true`."
  fail-on:
    description: "What makes the exit code 1: any failure or an incomplete run, only bugs and an incomplete run, or nothing. Default: `failure`."
  autofix:
    description: "Heal broken tests. `false` stops after diagnosis. Default: `true`."
  verify:
    description: "Prove each fix by re-running the tests that use it. Default: `true`."
  verify-command:
    description: "The shell command that runs the tests. By default, the project's Playwright."
  verify-timeout:
    description: "The time limit for all re-runs together. What is proven by then is kept. Default: `20m`."
  replay:
    description: "With no baseline, run the broken tests at the last green commit to see what they meant. Default: `true`."
  min-score:
    description: "The confidence, 0 to 100, that a fix needs. Default: `80`."
  paths:
    description: "Globs of the files that may be edited, one a line. By default, test files and their page objects and helpers."
  publish:
    description: "Where fixes go: nowhere, onto the branch under test, to a heal branch, or into a pull or merge request. Default: `none`."
  dry-run:
    description: "Write nothing remote. Default: `false`."
  branches:
    description: "Branches whose runs may publish, one a line. By default the default branch; for `commit`, the one under test."
  draft:
    description: "Open requests as drafts. Default: `true`."
  labels:
    description: "Labels for each new request, one a line."
  reviewers:
    description: "Reviewers for each new request, one a line: user names, GitHub teams as `org/team`, or Bitbucket UUIDs."
  comment:
    description: "Keep one comment with the summary on the pull or merge request under test. Default: `true`."
  signed-commits:
    description: "On GitHub, make commits through the API, which signs those of an app or of the Actions token. Default: `false`."
  forge:
    description: "What the host of `origin` runs, where neither CI nor its name says."
  max-open-prs:
    description: "How many heal requests may be open at once. Default: `3`."
  branch-prefix:
    description: "The start of each heal branch's name. Default: `testmend/heal/`."
  commit-message:
    description: "The subject of each heal commit. Default: `test: heal broken locators`."
  max-fixes-per-day:
    description: "Publications per repository in 24 hours. A batch of fixes is one. Default: `5`."
  target-cooldown:
    description: "The wait before the same call site is published again. Default: `1h`."
  state:
    description: "Where baselines, history and the ledger live: a folder, `remote` (a git ref; the default in CI) or `none`."
  network-timeout:
    description: "How long to wait for an answer from the git server, the forge's API or a deploy platform. Default: `1m`."
  model:
    description: "The model for what locator healing cannot fix: `anthropic/ID` or `openai/ID`. Without it, none is contacted."
  model-url:
    description: "The base address of the model's API, such as `http://localhost:8080/v1`. By default, the provider's own."
  model-price:
    description: "`IN,OUT`: dollars per million tokens, for a model that is not in the built-in table."
  model-timeout:
    description: "The time limit for each of the model's replies. Default: `10m`."
  model-screenshots:
    description: "Show the model a screenshot of the failure, unless the page's text holds a secret. Default: `true`."
  anthropic-version:
    description: "The version of Anthropic's API to ask for. Default: `2026-10-21`."
  rules:
    description: "Your conventions for tests, in plain words, for the model to follow."
  max-budget-usd:
    description: "The most that the model may cost in one run, in dollars. Default: `50`."
  max-turns-per-issue:
    description: "The most replies that the model gives on one issue. Default: `50`."
  max-parallel-workers:
    description: "How many issues the model works on at a time. Default: `2`."
  skip-after-consecutive-unfixed:
    description: "Stop asking the model after this many issues in a row stay unfixed. 0 never stops. Default: `3`."
  transcripts:
    description: "The folder for the model's transcripts. Default: `testmend-transcripts`."
  routine:
    description: "The id of the Claude Code routine that fixes failed builds. Its token is TESTMEND_ROUTINE_TOKEN."
  routine-url:
    description: "The routine's whole `/fire` address, or the root of its API. By default, Anthropic's."
  max-handoffs-per-project:
    description: "Hand-overs for one project in 24 hours. Default: `2`."
  max-handoffs-per-day:
    description: "Hand-overs for all projects in 24 hours. Default: `6`."
  deploy-projects:
    description: "The Vercel projects and Render services to watch, by name or id, one a line. By default, all."
  vercel-team:
    description: "The id or slug of the Vercel team. Its token is VERCEL_TOKEN."
  vercel-url:
    description: "The root of Vercel's API. Default: `https://api.vercel.com`."
  render-url:
    description: "The root of Render's API. Its key is RENDER_API_KEY. Default: `https://api.render.com/v1`."
  # end generated

outputs:
  handoff-code:
    description: The exit code of `handoff`. The step fails only for 1 (an error) and 5 (no routine or token).
    value: ${{ steps.testmend.outputs.handoff-code }}
  transcripts-folder:
    description: Where the model's transcripts are, for an upload step. The folder exists only if a model was asked.
    value: ${{ inputs.working-directory }}/${{ inputs.transcripts || 'testmend-transcripts' }}
  # generated: outputs
  complete:
    description: "`true` when no shard or report is missing or damaged."
    value: ${{ steps.testmend.outputs.complete }}
  tests:
    description: "The number of tests."
    value: ${{ steps.testmend.outputs.tests }}
  passed:
    description: "Tests that passed at once."
    value: ${{ steps.testmend.outputs.passed }}
  failed:
    description: "Tests that failed."
    value: ${{ steps.testmend.outputs.failed }}
  skipped:
    description: "Tests that were skipped."
    value: ${{ steps.testmend.outputs.skipped }}
  flaky:
    description: "Tests that failed and then passed."
    value: ${{ steps.testmend.outputs.flaky }}
  actual-bug:
    description: "Failed tests that found a bug in the application."
    value: ${{ steps.testmend.outputs.actual-bug }}
  ui-change:
    description: "Failed tests whose element has another wording, role or place."
    value: ${{ steps.testmend.outputs.ui-change }}
  test-outdated:
    description: "Failed tests whose element looks the same but has another id, class or structure."
    value: ${{ steps.testmend.outputs.test-outdated }}
  unstable:
    description: "Failed tests that are unstable."
    value: ${{ steps.testmend.outputs.unstable }}
  miscellaneous:
    description: "Failed tests with an environmental or unknown cause."
    value: ${{ steps.testmend.outputs.miscellaneous }}
  fixes:
    description: "The number of fixes."
    value: ${{ steps.testmend.outputs.fixes }}
  verified-fixes:
    description: "Fixes that a re-run proved."
    value: ${{ steps.testmend.outputs.verified-fixes }}
  branch:
    description: "The branch that the fixes were pushed to."
    value: ${{ steps.testmend.outputs.branch }}
  request-url:
    description: "The address of the pull or merge request."
    value: ${{ steps.testmend.outputs.request-url }}
  compare-url:
    description: "The address that compares the heal branch with its base."
    value: ${{ steps.testmend.outputs.compare-url }}
  summary-file:
    description: "The path of the markdown summary."
    value: ${{ steps.testmend.outputs.summary-file }}
  json-file:
    description: "The path of the JSON result."
    value: ${{ steps.testmend.outputs.json-file }}
  junit-file:
    description: "The path of the merged JUnit report."
    value: ${{ steps.testmend.outputs.junit-file }}
  html-file:
    description: "The path of the HTML report."
    value: ${{ steps.testmend.outputs.html-file }}
  patch-file:
    description: "The path of the patch."
    value: ${{ steps.testmend.outputs.patch-file }}
  # end generated

runs:
  using: composite
  steps:
    - name: Get testmend
      id: install
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        BINARY: ${{ inputs.binary }}
        RELEASES_URL: ${{ inputs.releases-url }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install"
    - name: Run testmend
      id: testmend
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_ARGUMENTS: ${{ inputs.arguments }}
        ACTION_BINARY: ${{ steps.install.outputs.binary }}
        ACTION_COMMAND: ${{ inputs.command }}
        INPUT_TOKEN: ${{ inputs.token }}
        TESTMEND_INPUT_WEBHOOK_URL: ${{ inputs.webhook-url }}
        # generated: variables
        TESTMEND_INPUT_REPORTS: ${{ inputs.reports }}
        TESTMEND_INPUT_SHARDS: ${{ inputs.shards }}
        TESTMEND_INPUT_CONFIG: ${{ inputs.config }}
        TESTMEND_INPUT_PROFILE: ${{ inputs.profile }}
        TESTMEND_INPUT_SUMMARY: ${{ inputs.summary }}
        TESTMEND_INPUT_SUMMARY_TEMPLATE: ${{ inputs.summary-template }}
        TESTMEND_INPUT_JSON: ${{ inputs.json }}
        TESTMEND_INPUT_JUNIT: ${{ inputs.junit }}
        TESTMEND_INPUT_HTML: ${{ inputs.html }}
        TESTMEND_INPUT_PATCH: ${{ inputs.patch }}
        TESTMEND_INPUT_CODE_QUALITY: ${{ inputs.code-quality }}
        TESTMEND_INPUT_DOTENV: ${{ inputs.dotenv }}
        TESTMEND_INPUT_JOB_SUMMARY: ${{ inputs.job-summary }}
        TESTMEND_INPUT_ANNOTATIONS: ${{ inputs.annotations }}
        TESTMEND_INPUT_FAIL_ON: ${{ inputs.fail-on }}
        TESTMEND_INPUT_AUTOFIX: ${{ inputs.autofix }}
        TESTMEND_INPUT_VERIFY: ${{ inputs.verify }}
        TESTMEND_INPUT_VERIFY_COMMAND: ${{ inputs.verify-command }}
        TESTMEND_INPUT_VERIFY_TIMEOUT: ${{ inputs.verify-timeout }}
        TESTMEND_INPUT_REPLAY: ${{ inputs.replay }}
        TESTMEND_INPUT_MIN_SCORE: ${{ inputs.min-score }}
        TESTMEND_INPUT_PATHS: ${{ inputs.paths }}
        TESTMEND_INPUT_PUBLISH: ${{ inputs.publish }}
        TESTMEND_INPUT_DRY_RUN: ${{ inputs.dry-run }}
        TESTMEND_INPUT_BRANCHES: ${{ inputs.branches }}
        TESTMEND_INPUT_DRAFT: ${{ inputs.draft }}
        TESTMEND_INPUT_LABELS: ${{ inputs.labels }}
        TESTMEND_INPUT_REVIEWERS: ${{ inputs.reviewers }}
        TESTMEND_INPUT_COMMENT: ${{ inputs.comment }}
        TESTMEND_INPUT_SIGNED_COMMITS: ${{ inputs.signed-commits }}
        TESTMEND_INPUT_FORGE: ${{ inputs.forge }}
        TESTMEND_INPUT_MAX_OPEN_PRS: ${{ inputs.max-open-prs }}
        TESTMEND_INPUT_BRANCH_PREFIX: ${{ inputs.branch-prefix }}
        TESTMEND_INPUT_COMMIT_MESSAGE: ${{ inputs.commit-message }}
        TESTMEND_INPUT_MAX_FIXES_PER_DAY: ${{ inputs.max-fixes-per-day }}
        TESTMEND_INPUT_TARGET_COOLDOWN: ${{ inputs.target-cooldown }}
        TESTMEND_INPUT_STATE: ${{ inputs.state }}
        TESTMEND_INPUT_NETWORK_TIMEOUT: ${{ inputs.network-timeout }}
        TESTMEND_INPUT_MODEL: ${{ inputs.model }}
        TESTMEND_INPUT_MODEL_URL: ${{ inputs.model-url }}
        TESTMEND_INPUT_MODEL_PRICE: ${{ inputs.model-price }}
        TESTMEND_INPUT_MODEL_TIMEOUT: ${{ inputs.model-timeout }}
        TESTMEND_INPUT_MODEL_SCREENSHOTS: ${{ inputs.model-screenshots }}
        TESTMEND_INPUT_ANTHROPIC_VERSION: ${{ inputs.anthropic-version }}
        TESTMEND_INPUT_RULES: ${{ inputs.rules }}
        TESTMEND_INPUT_MAX_BUDGET_USD: ${{ inputs.max-budget-usd }}
        TESTMEND_INPUT_MAX_TURNS_PER_ISSUE: ${{ inputs.max-turns-per-issue }}
        TESTMEND_INPUT_MAX_PARALLEL_WORKERS: ${{ inputs.max-parallel-workers }}
        TESTMEND_INPUT_SKIP_AFTER_CONSECUTIVE_UNFIXED: ${{ inputs.skip-after-consecutive-unfixed }}
        TESTMEND_INPUT_TRANSCRIPTS: ${{ inputs.transcripts }}
        TESTMEND_INPUT_ROUTINE: ${{ inputs.routine }}
        TESTMEND_INPUT_ROUTINE_URL: ${{ inputs.routine-url }}
        TESTMEND_INPUT_MAX_HANDOFFS_PER_PROJECT: ${{ inputs.max-handoffs-per-project }}
        TESTMEND_INPUT_MAX_HANDOFFS_PER_DAY: ${{ inputs.max-handoffs-per-day }}
        TESTMEND_INPUT_DEPLOY_PROJECTS: ${{ inputs.deploy-projects }}
        TESTMEND_INPUT_VERCEL_TEAM: ${{ inputs.vercel-team }}
        TESTMEND_INPUT_VERCEL_URL: ${{ inputs.vercel-url }}
        TESTMEND_INPUT_RENDER_URL: ${{ inputs.render-url }}
        # end generated
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action/start"
