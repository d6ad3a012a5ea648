"""The ACL back end: permit, allow and deny rules on the ingress of every host port.

`backend.py` and `state.py` implement the interface, and `steps.py` chooses a leaf's next edits.
"""
