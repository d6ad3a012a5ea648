"""The dashboard's read-only API, answered from the operator's caches, Planners and monitors.

`app` serves the page and the `routes`. A standby replica forwards to the `leader`. `views` takes a
`snapshot` of a fabric, from which `overview`, `switches` and `jobs` build the `models`.
"""
