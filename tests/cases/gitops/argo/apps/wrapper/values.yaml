web:
  resources:
    requests:
      memory: 60Mi
