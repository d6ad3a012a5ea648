"""Tests, on one switch, the assumptions about SONiC that Railwright rests on.

See docs/how-to/test-a-switch.md.
"""
