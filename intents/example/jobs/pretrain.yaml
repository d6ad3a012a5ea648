apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
  namespace: vision
  annotations:
    railwright.dev/profile: large-messages
spec:
  parallelism: 3
  completions: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: trainer
          image: example.com/trainer
          resources:
            limits: {nvidia.com/gpu: 8}
