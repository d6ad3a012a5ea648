"""Predictions for jobs on a small Clos, all of whose links are 400G."""

from railwright.predict.predictor import Predictor
from railwright.predict.results import Assumptions, Trial
from tests.fabrics import load

NIC = 400 * 4096 / (4096 + 82) / 8
"""GB/s of payload."""
JOB = "red/job"


def asked(documents, **assumptions):
    inputs = load(documents)
    ((name, topology),) = inputs.topologies.items()
    return Predictor(topology, Assumptions(**assumptions)), inputs.claims[name]


def predicted(documents, collective=None, queue_pairs=None, order=(), **assumptions):
    predictor, claims = asked(documents, **assumptions)
    trial = Trial(collective, queue_pairs, tuple(f"n{node}" for node in order))
    return predictor.predict(claims, JOB, trial)
