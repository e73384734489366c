resources: [web.yaml, cache.yaml, worker.yaml]
configMapGenerator:
  - name: cache-values
    files: [values.yaml=cache-values.yaml]
configurations: [references.yaml]
