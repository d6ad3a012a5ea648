"""Pins what the command line prints and writes. `make golden` renews the files in expected/."""
