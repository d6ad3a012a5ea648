"""The command line, with a folder for each command. `main.py` lists them.

A folder's `__init__.py` declares the command's options and help, and imports little, so that
`--help` is quick. `work.py` runs the command, and `output.py`, if there is one, prints the
result. In a group such as `lab`, each subcommand's work is in the module of its name.
"""

import atexit
import gc

# Modules and resources live as long as the process, so collecting garbage among them frees
# nothing. At the default threshold it takes a quarter of the time to load a large fabric.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
