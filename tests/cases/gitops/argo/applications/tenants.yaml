apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: tenants}
spec:
  generators:
    - list:
        elements: [{tenant: red}, {tenant: blue}]
  template:
    metadata: {name: "{{tenant}}"}
    spec:
      sources:
        - repoURL: http://charts.invalid
          chart: web
          targetRevision: ^1.0.0
          helm:
            valueFiles: ["$values/tenants/{{tenant}}.yaml"]
        - {repoURL: "https://git.invalid/platform/fleet.git", ref: values}
      destination: {name: in-cluster, namespace: "{{ tenant }}"}
