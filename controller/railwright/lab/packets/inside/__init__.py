"""The code that runs inside the lab's namespaces or guest, with only the standard library."""
