"""VRF-lite: every tenant's VRF on every switch, joined by a tagged sub-interface on each link.

`links.py` renders a VRF, `services.py` leaks its services, and `ownership.py` finds those entries
again. Host ports are not here: they move between VRFs with their jobs.
"""
