name: resource-policy check
description: Refuse manifests that a LimitRange, a ResourceQuota or a ResourcePolicy would refuse or flag.
inputs:
  args:
    description: The arguments of `resource-policy check`, split at spaces, such as `-f policy.yaml -f deploy/`.
    required: true
  output-file:
    description: Where to write the output, for `-o sarif`. By default it goes to the log.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        ARGUMENTS: ${{ inputs.args }}
        OUTPUT_FILE: ${{ inputs.output-file }}
      run: '"$GITHUB_ACTION_PATH/.ci/action"'
