"""Keeps owners apart. `backend.py` is the interface, and `acl/` the back end behind it.

The planner decides which owner may have which port. A back end turns that into CONFIG_DB entries,
and reports what a switch really has. The other modules here serve any back end.
"""
