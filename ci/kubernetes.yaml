# The kernel matrix as Indexed Jobs, for Kubernetes 1.33 or later. When they have ended, apply kubernetes-merge.yaml.
# Replace the image kspec-ci with yours, built from ci/Dockerfile. The node labels are those of NVIDIA's GPU operator.
# Each run needs a new claim, so that no shard of an earlier run can stand for one that never started.
# The deadline is each pod's and not the Job's, so the time that a shard waits for a GPU does not count.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kspec-results
  labels: {app: kspec}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kspec-emu
  labels: {app: kspec}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that fails has still written its results. It is not tried again, and stops no other.
  backoffLimitPerIndex: 0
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
              exec ci/kspec-ci run emu "$((JOB_COMPLETION_INDEX + 1))/4"
          resources:
            requests: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: results, mountPath: /src/out}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: kspec-results}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kspec-sm80
  labels: {app: kspec}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A shard that fails has still written its results. It is not tried again, and stops no other.
  backoffLimitPerIndex: 0
  template:
    spec:
      activeDeadlineSeconds: 3600
      restartPolicy: Never
      nodeSelector:
        nvidia.com/gpu.compute.major: "8"
        nvidia.com/gpu.compute.minor: "0"
      containers:
        - name: kspec
          image: kspec-ci
          command: [bash, -c]
          args:
            - |
              cuda=(12.2 13.0) i=$JOB_COMPLETION_INDEX
              exec ci/kspec-ci run "sm80-cuda${cuda[i / 4]}" "$((i % 4 + 1))/4"
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: results, mountPath: /src/out}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: kspec-results}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kspec-sm90
  labels: {app: kspec}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A shard that fails has still written its results. It is not tried again, and stops no other.
  backoffLimitPerIndex: 0
  template:
    spec:
      activeDeadlineSeconds: 3600
      restartPolicy: Never
      nodeSelector:
        nvidia.com/gpu.compute.major: "9"
        nvidia.com/gpu.compute.minor: "0"
      containers:
        - name: kspec
          image: kspec-ci
          command: [bash, -c]
          args:
            - |
              cuda=(12.2 13.0) i=$JOB_COMPLETION_INDEX
              exec ci/kspec-ci run "sm90-cuda${cuda[i / 4]}" "$((i % 4 + 1))/4"
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: results, mountPath: /src/out}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: kspec-results}
