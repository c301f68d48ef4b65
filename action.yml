name: tidegate
description: Finds the tests, docs and API requests that a change lacks.

inputs:
  range:
    description: A commit or a range. By default, the pull request or the pushed commits.
    default: ""
  reports:
    description: The folder that gets tidegate.sarif, tidegate.xml (JUnit), tidegate.html and tidegate.md.
    default: tidegate-reports
  check:
    description: Set it to false to only put tidegate on PATH.
    default: "true"

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.lock Cargo.toml engine pipelines wit -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/tidegate/bin" >>"$GITHUB_PATH"
    - id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tidegate
        key: tidegate-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/tidegate"
    # Saved now, since a job that finds a gap fails, and would save nothing at its end.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tidegate
        key: ${{ steps.program.outputs.cache-primary-key }}
    - uses: actions/cache@v4
      with:
        path: ~/.cache/tidegate
        key: tidegate-facts-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-${{ github.sha }}
        restore-keys: tidegate-facts-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}-
    - if: inputs.check == 'true'
      shell: bash
      env:
        RANGE: ${{ inputs.range }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        TIP: ${{ github.event.pull_request.head.sha || github.sha }}
        REPORTS: ${{ inputs.reports }}
      run: bash "$GITHUB_ACTION_PATH/ci/github.sh"
