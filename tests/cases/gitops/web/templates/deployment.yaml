apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {version: {{ quote .Chart.Version }}}
  annotations: {token: {{ randAlphaNum 12 | quote }}}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      {{- if .Values.migrate }}
      initContainers:
        - name: migrate
          image: example
          resources: {{- toYaml .Values.resources | nindent 12 }}
      {{- end }}
      containers:
        - name: main
          image: example
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- if .Values.goMemoryLimit }}
          env:
            - name: GOMEMLIMIT
              value: {{ trimSuffix "Mi" .Values.resources.limits.memory | atoi | mul 943718 | quote }}
          {{- end }}
