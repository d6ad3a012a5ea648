"""The Kubernetes operator.

`manager` runs the shared watches and servers, and starts a `controller` for each Fabric whose Lease
it holds. `sources/` reads pods and Nodes, `reconcilers/` act on them, `webhook/` adds the start
gate to pods, and `dashboard/` and `http/` serve requests. `status` and `metrics` report. `summary`
and `quarantine` do the work of `railwright status` and `railwright quarantine`.
"""
