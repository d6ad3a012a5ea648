"""The daemons that take VRFs, interfaces, neighbours and local routes from CONFIG_DB to the ASIC.

`pipeline.py` joins them. Each lags behind the one before it, so STATE_DB and the ASIC can disagree.
"""
