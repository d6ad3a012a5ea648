"""The hosts' side of a fabric: NIC and NCCL settings, and addresses."""
