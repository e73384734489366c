resources: {requests: {memory: 50Mi}}
