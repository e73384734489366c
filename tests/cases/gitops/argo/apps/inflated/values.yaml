resources:
  requests:
    memory: 70Mi
