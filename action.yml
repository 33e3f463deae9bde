name: Lesson lifecycle
description: Measures an agent's lessons from committed logs, and opens pull requests that archive, narrow and expand them.
branding:
  icon: scissors
  color: green
inputs:
  token:
    description: A token with `contents` and `pull-requests` write access. With an App's, CI on the pull requests starts unasked.
    default: ${{ github.token }}
  path:
    description: The folder of the checkout.
    default: .
  dry-run:
    description: Set to `true` to only say what would be done.
    default: "false"
  since:
    description: Use only sessions from this date, or this far back from the newest, such as `90d`.
    default: ""
  artifact:
    description: The name of the artifact that holds the HTML report. Empty for none.
    default: lesson-report
outputs:
  proposals:
    description: How many proposals the plan has.
    value: ${{ steps.propose.outputs.proposals }}
  waiting:
    description: How many of them wait for room.
    value: ${{ steps.propose.outputs.waiting }}
  opened:
    description: The numbers of the pull requests that were opened, as a JSON list.
    value: ${{ steps.propose.outputs.opened }}
  updated:
    description: The same for those updated.
    value: ${{ steps.propose.outputs.updated }}
  closed:
    description: The same for those closed.
    value: ${{ steps.propose.outputs.closed }}
  report:
    description: The path of the HTML report.
    value: ${{ steps.report.outputs.path }}
runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        version: "0.14.0" # else each run asks which is the newest, and takes it untested
        enable-cache: false
        ignore-empty-workdir: true
        working-directory: ${{ github.action_path }}
    - name: Install
      shell: bash
      run: |
        export UV_PROJECT_ENVIRONMENT="$RUNNER_TEMP/lesson-lifecycle"
        uv sync --quiet --frozen --no-dev --no-editable --directory "$GITHUB_ACTION_PATH"
    - name: Propose
      id: propose
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        REPO: ${{ inputs.path }}
        DRY_RUN: ${{ inputs.dry-run }}
        SINCE: ${{ inputs.since }}
      run: |
        options=("--repo=$REPO" ${SINCE:+"--since=$SINCE"})
        case "$DRY_RUN" in false | False | FALSE | "") ;; *) options+=(--dry-run) ;; esac
        "$RUNNER_TEMP/lesson-lifecycle/bin/lifecycle" propose "${options[@]}"
    - name: Draw the report
      id: report
      if: inputs.artifact != ''
      shell: bash
      env:
        REPO: ${{ inputs.path }}
        SINCE: ${{ inputs.since }}
      run: |
        page="$RUNNER_TEMP/lesson-report.html"
        "$RUNNER_TEMP/lesson-lifecycle/bin/lifecycle" report --format=html "--repo=$REPO" ${SINCE:+"--since=$SINCE"} > "$page"
        echo "path=$page" >> "$GITHUB_OUTPUT"
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      if: inputs.artifact != ''
      continue-on-error: true # the work is done; only github.com has the service, and its quota may be full
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.report.outputs.path }}
        overwrite: true
