{{- range list "mail" "thumbs" }}
---
{{ include "shop.deployment" (dict "release" $.Release.Name "name" .) }}
        - name: worker
          image: worker
          resources:
            {{- $preset := dict "requests" (dict "cpu" "50m" "memory" "96Mi" "ephemeral-storage" "1Gi") }}
            {{- $.Values.workerResources | default $preset | toYaml | nindent 12 }}
{{- end }}
