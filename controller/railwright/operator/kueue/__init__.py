"""Kueue's admission check, which holds a Workload in its queue until a fabric can serve it.

Each check is for one Fabric, so that fabric's leader alone decides it. Start at `admission`.
Nothing here lets a pod start: the start gate decides that by itself.
"""
