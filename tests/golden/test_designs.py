"""The example designs and labs, from factory configuration to a converged fabric."""

import pytest

from tests.golden.transcript import ROOT

DESIGNS = {
    "example": ["intents/example/fabric", "intents/example/intents"],
    **{p.parent.name: [f"intents/{p.parent.name}"] for p in ROOT.glob("intents/*/design.txt")},
    **{
        f"lab-{p.parent.name}": [f"labs/{p.parent.name}/intents"]
        for p in ROOT.glob("labs/*/intents")
    },
}


@pytest.mark.parametrize("name", sorted(DESIGNS))
def test_a_design(name, transcript, golden):
    transcript.load(*DESIGNS[name])
    transcript.prepare_factory("factory")
    assert transcript.render("rendered", against="factory") == 0, transcript
    transcript.plan("factory", patches=name == "example")
    transcript.plan("rendered")
    transcript.verify("rendered")
    golden(f"designs/{name}", str(transcript))
