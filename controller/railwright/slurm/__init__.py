"""Slurm's hooks. They keep a FabricIntent for each job and fabric, and never touch a switch."""
