"""A fabric as virtual SONiC switches and Linux hosts, under containerlab.

See docs/how-to/run-a-containerlab.md.
"""
