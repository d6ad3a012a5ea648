"""Real kubelets that change nothing on the machine. See docs/how-to/run-on-real-kubelets.md."""

from railwright.lab.kubelets.images import ImageBuilder, Images
from railwright.lab.kubelets.network import private_network
from railwright.lab.kubelets.nodes import Kubelets, LogLine
from railwright.lab.kubelets.programs import require_machine

__all__ = ["ImageBuilder", "Images", "Kubelets", "LogLine", "private_network", "require_machine"]
