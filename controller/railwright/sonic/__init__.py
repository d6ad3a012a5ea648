"""Clients that read and write one SONiC switch, over gNMI, SSH or `docker exec`."""
