{{ include "shop.deployment" (dict "release" .Release.Name "name" "server") }}
        - name: server
          image: {{ .Values.server.image }}
          resources: {{- toYaml .Values.server.resources | nindent 12 }}
        - name: exporter
          image: exporter
          resources:
            requests:
              cpu: {{ .Values.exporter.cpuRequest }}
              memory: {{ .Values.exporter.memoryRequest }}
            limits:
              memory: {{ .Values.exporter.memoryLimit }}
        {{- with .Values.sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  password: {{ randAlphaNum 16 | quote }}
