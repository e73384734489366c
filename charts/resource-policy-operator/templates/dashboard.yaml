{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "resource-policy.name" . | trunc 53 | trimSuffix "-" }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels:
    {{ include "resource-policy.labels" . }}
    {{ .Values.dashboard.label | quote }}: {{ include "resource-policy.text" .Values.dashboard.labelValue | quote }}
data:
  resource-policy.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
