"""Makes a Platform from one of SONiC's hwsku folders. Start at `hwsku.py`."""
