"""The twin on the network: a gNMI server in front of each synchronous switch."""
