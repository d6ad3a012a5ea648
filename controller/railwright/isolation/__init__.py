"""Keeps owners apart: `acl/` by rules, and `vrf/` by also moving ports into their tenants' VRFs.

The planner decides which owner may have which port. This package turns that into CONFIG_DB entries,
and reports what a switch really has. The back end is chosen port by port, by `Addressing.vrf`, so a
leaf can have both while a fabric moves from one to the other.
"""
