resources: {requests: {memory: 40Mi}}
