apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: finetune
  namespace: speech
spec:
  replicatedJobs:
    - name: workers
      replicas: 1
      template:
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
