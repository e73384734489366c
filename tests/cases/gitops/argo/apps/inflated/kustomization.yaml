helmCharts:
  - name: web
    repo: http://charts.invalid
    version: 1.0.0
    releaseName: inflated
    skipTests: true
    valuesFile: values.yaml
