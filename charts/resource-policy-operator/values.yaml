image:
  repository: resource-policy-operator
  tag: ""  # The chart's appVersion if empty. Quote one such as "1.10".
  pullPolicy: ""
imagePullSecrets: []

# Sized for 150,000 pods; see docs/performance.md.
resources:
  requests: {cpu: 500m, memory: 384Mi}
  limits: {cpu: 500m, memory: 384Mi}

# No user is fixed, so that OpenShift can choose one. Elsewhere the image's own applies.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# Set this to false where something else installs crds/.
crds:
  install: true

# The gate of shared budgets, which the API server has to reach. Its port is 10250, or 9443 with
# hostNetwork. Set hostNetwork where the control plane can't reach pods, as on EKS with some network
# plugins; the metrics are then on the node's port 8080.
webhook:
  port: null
hostNetwork: false

priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}

# Flags of `resource-policy run`, such as --log-level=debug, and variables, such as HTTPS_PROXY.
extraArgs: []
extraEnv: []

# Whether pods are refused while the API server can't evaluate Deny, as for up to 30 seconds after
# it restarts. That goes for every namespace but the protected ones; see docs/enforcement.md.
failClosed: false

# These two need the Prometheus Operator. Add the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  namespace: ""  # The release's if empty.
  label: grafana_dashboard
  labelValue: "1"

# Allows only the gate's calls and scrapes in, the latter from these peers or from anyone, and only
# HTTPS and DNS out.
networkPolicy:
  enabled: false
  from: []
