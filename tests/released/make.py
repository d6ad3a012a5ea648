"""Remakes this folder's data: `python tests/released/make.py [GIT_REF [CASE...]]`. No test runs it.

It exports that commit, and runs surface.py and record.py with the export first on Python's path.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
RELEASE = "e4fc3ef"


def make(ref=RELEASE, *cases):
    with TemporaryDirectory() as export:
        archive = subprocess.check_output(["git", "archive", ref], cwd=HERE.parents[1])
        subprocess.run(["tar", "-x"], input=archive, cwd=export, check=True)
        path = {"PYTHONPATH": f"{export}/controller{os.pathsep}{export}"}
        for script in ("surface.py", "record.py"):
            command = [sys.executable, HERE / script, HERE, *cases]
            subprocess.run(command, cwd=export, env=os.environ | path, check=True)


if __name__ == "__main__":
    make(*sys.argv[1:])
