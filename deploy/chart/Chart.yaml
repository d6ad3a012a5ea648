apiVersion: v2
name: railwright
description: Keeps a SONiC fabric lossless, tuned and isolated for Kubernetes training jobs
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy is v1 from this version on.
kubeVersion: ">=1.30.0-0"
keywords: [sonic, roce, rdma, gpu, networking]
