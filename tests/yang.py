"""Two judges of a configuration by SONiC's YANG models. Each reads a release's models once."""

import json
import runpy
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from railwright.configdb.yang import Models
from tests.shared import SHARED


@cache
def models(release):
    """The product's own, which is quick and passes over a table with no model."""
    return Models(SHARED / "sonic-yang" / release)


def reference_faults(config, release, allowed_tables=()):
    """The reference checker's, which runs yanglint once for each fault and gives up after 20."""
    return [*_errors(json.dumps(config), release, tuple(allowed_tables))]


@cache
def _errors(text, release, allowed_tables):
    check_file, reference_models = _checker(release)
    with TemporaryDirectory() as folder:
        path = Path(folder, "config_db.json")
        path.write_text(text)
        return [*map(str, check_file(reference_models, path, allowed_tables))]


@cache
def _checker(release):
    program = runpy.run_path(str(SHARED / "tools/sonic-yang-check"))
    return program["check_file"], program["Models"](release)
