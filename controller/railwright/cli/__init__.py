"""The command line: thin commands whose work is imported only when they run."""
