"""Reads the cluster's pods and Nodes, and works out the jobs that use a fabric.

`workloads` watches `pods` and groups them by job, using their `owners` and DRA `devices`. `nodes`
matches Nodes to cabled hosts. `departures` decides whether a pod has really stopped.
"""
