"""The scripted runs of `demo`, `lab packets` and `lab kubelets`."""
