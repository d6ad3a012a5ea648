"""One reconciler for each thing that the operator keeps up to date."""
