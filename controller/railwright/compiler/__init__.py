"""Compiles a topology into each switch's CONFIG_DB entries. `registry` lists the features."""
