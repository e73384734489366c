{{- if .Values.legacy }}
{{ include "shop.deployment" (dict "release" .Release.Name "name" "legacy") }}
        - name: legacy
          image: legacy
          resources:
            requests: {cpu: 1, memory: 1Gi}
{{- end }}
