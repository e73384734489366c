apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-load-{{ randAlpha 5 | lower }}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: store
          image: store
          {{- with .Values.primary.resources }}
          resources: {{ toJson . }}
          {{- end }}
