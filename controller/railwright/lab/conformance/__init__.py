"""Tests assumptions about SONiC on one switch. See docs/how-to/test-a-switch.md."""
