"""Decides what to write to each switch next, and which jobs are ready. It does no I/O.

`planner.py` is a facade over four parts that hold state: `switches/` (what each switch has),
`ports/` (which owner has each port), `static/` (each switch's compiled configuration) and
`rollout/` (approvals and batches). `steps.py` and `status/` only read them, through a
`SwitchContext`. `render.py` builds a whole configuration, and `dry_run.py` a whole plan.
"""
