"""The Kubernetes client, and what controllers build on it.

`kubeconfig`, `transport` and `client` make requests. `watch` caches one kind, and `store` caches
all of Railwright's. `work_queue` drives reconcilers, `lease` elects a leader, `access` checks
bearer tokens, and `secrets` holds credentials and each switch's stored state.
"""
