# Merges the results of kubernetes.yaml. This Job's status is the verdict, and the reports are in ci/ on the claim.
apiVersion: batch/v1
kind: Job
metadata:
  name: kspec-merge
  labels: {app: kspec}
spec:
  backoffLimit: 0
  template:
    spec:
      activeDeadlineSeconds: 3600
      restartPolicy: Never
      containers:
        - name: kspec
          image: kspec-ci
          command: [bash, -c]
          args:
            - |
              exec ci/kspec-ci merge 4 emu sm{80,90}-cuda{12.2,13.0}
          resources:
            requests: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: results, mountPath: /src/out}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: kspec-results}
