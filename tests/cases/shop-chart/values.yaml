server:
  image: server
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: 500m, memory: 256Mi}
workerResources: {}
# A key for each amount.
exporter:
  cpuRequest: 10m
  memoryRequest: 32Mi
  memoryLimit: 64Mi
sidecars: []
legacy: false
rbac:
  resources: [pods]
