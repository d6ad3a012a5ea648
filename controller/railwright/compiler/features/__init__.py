"""The features of the static configuration. Each defines one `compiler.static.Feature`.

To add a feature:

1. Write a module here that defines a `Feature`. `counters.py` is the smallest, and
   `tests/compiler/new_feature/` has a complete example.
2. Add it to `FEATURES` in `compiler/registry.py`: after the features that it builds on, and
   before `TEMPLATES`.

It is then rendered, planned as its own stage, rolled out in batches, checked for drift, undone
and unmanaged, and templates cannot write its tables.

- `compile` returns every entry that the feature wants, whole, and the planner writes those that
  differ. When a setting is removed, return the entries' originals (`Device.originals`), with None
  for an entry that did not exist.
- List every resource field that it reads in `fabric_fields` or `switch_fields`, or an edit of that
  field is taken for drift. A new field needs a default that leaves switches as they are. Listing a
  field that users already set changes their stored digest once.
- Switches share entries and tables, so never edit one in place. `compiler/recent.py` shares a
  result between the switches whose inputs to it are equal.
- After an edit, only the switches that `topology/changes.py` names are compiled again. If a feature
  reads anything of another Switch that is not compared there, add it.
- Reserving a table makes existing templates that write it invalid, which needs an upgrade note. To
  share it instead, tell `templates.py` which saved entries are the feature's, or it restores them.
- `verify` proves nothing about a switch with a table that it does not know. Classify a new table
  in `verify/model/tables.py`, and model it there if it can affect forwarding.
- If SONiC refuses a change to the table, or interrupts traffic for it, record that in
  `configdb/limits.py`, so that the change is reported or waits for approval.
"""
