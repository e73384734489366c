{{/* The ServiceAccount's and the Deployment's name. A cluster takes one release. */}}
{{- define "resource-policy.name" -}}
{{- if contains .Chart.Name .Release.Name -}}
{{- .Release.Name -}}
{{- else -}}
{{- printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}
{{- end -}}

{{- define "resource-policy.labels" -}}
app.kubernetes.io/name: resource-policy-operator
{{- end -}}
