"""The admission webhook, which adds the start gate (an init container) to pods.

`registration` tells the API server which pods to send, `routes` receives them, `admission` decides,
and `injection` edits the pod. `release_tokens` lets a gate learn of its release early.
"""
