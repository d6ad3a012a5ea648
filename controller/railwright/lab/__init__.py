"""A fabric and a cluster on one machine: twin switches and a local control plane."""
