"""The Kubernetes operator. Start at `manager.py`, then `controller.py`."""
