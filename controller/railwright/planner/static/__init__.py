"""Compiles a switch's static configuration, and splits the change into Sets."""
