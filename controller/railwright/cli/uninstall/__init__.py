"""`uninstall`."""
