apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: root, namespace: argocd}
spec:
  source: {repoURL: "https://git.invalid/platform/fleet.git", path: applications}
  destination: {server: "https://kubernetes.default.svc", namespace: argocd}
