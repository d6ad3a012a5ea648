"""A real Kubernetes control plane on this machine, with simulated nodes and no containers."""

from railwright.lab.cluster.control_plane import ControlPlane
from railwright.lab.cluster.errors import ClusterError
from railwright.lab.cluster.nodes import SimulatedNodes
from railwright.lab.cluster.programs import ensure_programs

__all__ = ["ClusterError", "ControlPlane", "SimulatedNodes", "ensure_programs"]
