"""The operator's HTTP plumbing: the `server`, the token `guard`, and `health` and `metrics`."""
