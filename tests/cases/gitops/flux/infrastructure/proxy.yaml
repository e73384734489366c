apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: proxy, namespace: flux-system}
spec:
  targetNamespace: edge
  chart:
    spec:
      chart: web
      version: 1.x
      sourceRef: {kind: HelmRepository, name: charts}
  values:
    resources:
      requests:
        memory: 64Mi # Measured.
