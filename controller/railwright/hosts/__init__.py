"""Works out the hosts' side of a fabric: NIC settings, NCCL settings and pod addresses."""
