primary:
  resources:
    requests:
      cpu: 250m
      memory: 1Gi
    limits:
      cpu: 1
