{{/* The ServiceAccount's and the Deployment's name. A cluster takes one release. */}}
{{- define "resource-policy.name" -}}
{{- if contains .Chart.Name .Release.Name -}}
{{- .Release.Name -}}
{{- else -}}
{{- printf "%s-%s" .Release.Name .Chart.Name | lower | trunc 63 | trimSuffix "-" -}}
{{- end -}}
{{- end -}}

{{- define "resource-policy.labels" -}}
app.kubernetes.io/name: resource-policy-operator
{{- end -}}

{{/* Helm reads a number in a values file as a float, and would print a long one as 2.02e+07. */}}
{{- define "resource-policy.text" -}}
{{- if kindIs "float64" . }}{{ printf "%.0f" . }}{{ else }}{{ . }}{{ end -}}
{{- end -}}

{{/* On the host's network, 10250 is the kubelet's. */}}
{{- define "resource-policy.webhookPort" -}}
{{- $port := (.Values.webhook).port | default (ternary 9443 10250 (default false .Values.hostNetwork)) | int -}}
{{- if and .Values.hostNetwork (eq $port 10250) }}{{ fail "webhook.port: 10250 is the kubelet's port, so choose another with hostNetwork" }}{{ end -}}
{{- if eq $port 8080 }}{{ fail "webhook.port: 8080 serves the metrics, so choose another" }}{{ end -}}
{{- $port -}}
{{- end -}}
