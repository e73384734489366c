apiVersion: apps/v1
kind: Deployment
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: resource-policy-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: resource-policy-operator
    spec:
      serviceAccountName: resource-policy-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: resource-policy-operator
          args: [run, "--metrics-address=:8080"]
          # Not a flag, which an older image would refuse after a rollback.
          env:
            - {name: RESOURCE_POLICY_WEBHOOK_ADDRESS, value: ":10250"}
          ports:
            - name: metrics
              containerPort: 8080
            - name: webhook
              containerPort: 10250
          # Sized for 150,000 pods; see docs/performance.md.
          resources:
            requests: {cpu: 500m, memory: 384Mi}
            limits: {cpu: 500m, memory: 384Mi}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
