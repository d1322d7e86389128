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
  # end generated

outputs:
  handoff-code:
    description: The exit code of `handoff`. The step fails only for 1 (an error) and 5 (no routine or token).
    value: ${{ steps.testmend.outputs.handoff-code }}
  # generated: outputs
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
        # end generated
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action/start"
