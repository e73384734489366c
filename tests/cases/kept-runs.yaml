# Finished pods stay in the count, so the fourth run is refused.
apiVersion: v1
kind: ResourceQuota
metadata: {name: counts}
spec:
  hard: {count/pods: 3}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "0 2 * * *"
  successfulJobsHistoryLimit: 5
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: example}]
