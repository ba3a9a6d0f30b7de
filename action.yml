name: tenon verify
description: Judge a change by running the old and new tests on the old and new code. Needs no model and no key.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: A branch or commit to take the merge base with. By default it follows from the event.
  working-directory:
    description: The folder to verify from.
    default: .
  check:
    description: The command that runs the tests, in place of tenon.toml's or those detected.
  require:
    description: The least verdict that passes, which is clean, partial or proven.
  accept:
    description: Ids or kinds of suspect or untested findings to accept, separated by commas or line ends.
  scope:
    description: affected or full.
  strength-time:
    description: The most time spent on breaking the change to see whether its tests notice. 0 turns that off.
  sandbox:
    description: on or off.
  network:
    description: What the checks can reach, which is off, packages or on.
  allow-port:
    description: Ports of the job's services that the checks may reach, separated by commas.
  allow-namespaces:
    description: On a GitHub-hosted runner that denies user namespaces, allow them while the checks run.
    default: "true"

outputs:
  verdict:
    description: proven, partial, clean, suspect, failed or unverified; unchanged if there was nothing to judge.
    value: ${{ steps.verify.outputs.verdict }}
  base:
    description: The commit that the change was compared with.
    value: ${{ steps.verify.outputs.base }}
  json:
    description: The path of the proof as JSON.
    value: ${{ steps.verify.outputs.json }}
  markdown:
    description: The path of the Markdown report.
    value: ${{ steps.verify.outputs.markdown }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.verify.outputs.junit }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.verify.outputs.sarif }}

runs:
  using: composite
  steps:
    # Setting Go up would replace the version that the project's own tests use, so it is done only where there is none.
    - id: go
      shell: bash
      run: command -v go >/dev/null || echo "missing=true" >>"$GITHUB_OUTPUT"
    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false
    - id: build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
    - id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/verify.sh"
      env:
        BINARY: ${{ steps.build.outputs.binary }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_SCOPE: ${{ inputs.scope }}
        INPUT_STRENGTH_TIME: ${{ inputs.strength-time }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_NETWORK: ${{ inputs.network }}
        INPUT_ALLOW_PORT: ${{ inputs.allow-port }}
        INPUT_ALLOW_NAMESPACES: ${{ inputs.allow-namespaces }}
        EVENT_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_BEFORE: ${{ github.event.before }}
