replicas: 1
resources: {requests: {memory: 4Gi}}
