"""The VRF back end: a granted port's interface moves into its tenant's VRF.

It keeps the ACL back end's tables and deny rules, and needs one permit whatever the job's size.
`members.py` knows where each host interface is, and `moves.py` chooses a leaf's next edits.
"""
