apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: folders}
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: git@git.invalid:platform/fleet.git
        directories: [{path: apps/*}, {path: apps/retired, exclude: true}]
  template:
    metadata: {name: "{{ .path.basename | lower }}"}
    spec:
      source: {repoURL: "https://git.invalid/platform/fleet", path: "{{ .path.path }}"}
      destination: {name: in-cluster, namespace: "{{ index .path.segments 1 }}"}
