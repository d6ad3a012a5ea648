"""A sample feature, and its checks. `test_registry.py` runs them on a copy of the package."""
