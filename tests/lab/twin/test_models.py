"""The simulated switch's model of each table, against that table's YANG model."""

from collections import Counter

import pytest

from railwright.lab.twin.model import Validator
from railwright.lab.twin.model.catalogue import modelled_tables
from railwright.lab.twin.release import Release
from tests.lab.twin.probes import below, compiled_tables, probes
from tests.shared import needs_shared
from tests.yang import models

pytestmark = needs_shared
both_releases = pytest.mark.parametrize("version", ["202505", "202605"])
DESCRIBED = [table for table, shapes in modelled_tables(Release("202605")).items() if shapes]


def is_refused(version, config, table, entry):
    """The YANG models' result, except for the probes on which SONiC's GCU gave another."""
    if table == "PORT" and not entry.get("lanes", "0").isdigit():
        return True
    if version == "202505":
        is_map = any(below(compiled_tables(version)[table].body[-1], "list"))
        if (is_map and not entry) or entry.keys() & {"route_map_in", "route_map_out"}:
            return True
    elif table in ("BUFFER_PG", "BUFFER_QUEUE") and not entry:
        return False
    return bool(models(version).errors(config, version))


@both_releases
def test_the_twin_knows_which_tables_have_a_model(version):
    # The others describe events.
    tables = {name for name in compiled_tables(version) if name.isupper()}
    assert modelled_tables(Release(version)).keys() == tables


@both_releases
@pytest.mark.parametrize("table", DESCRIBED)
def test_a_table_takes_what_its_model_takes(table, version):
    validator, verdicts, disputed = Validator(Release(version)), Counter(), []
    for key, config in probes(version, table):
        entry = config[table][key]
        refused = is_refused(version, config, table, entry)
        verdicts[refused] += 1
        if bool(error := validator.error(config)) != refused:
            disputed.append((key, entry, error))
    assert disputed == []
    assert verdicts[True]
    assert verdicts[False]
