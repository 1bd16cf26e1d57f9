self-hosted-runner:
  labels: [gpu, sm80, sm90]
