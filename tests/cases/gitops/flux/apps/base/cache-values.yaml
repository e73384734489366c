resources:
  requests:
    memory: 1Gi
