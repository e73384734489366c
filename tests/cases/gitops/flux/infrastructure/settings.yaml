apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: flux-system}
data: {COPIES: "2"}
