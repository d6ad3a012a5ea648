"""A model of one switch: sets of packets, and what its ACLs, QoS and BGP settings do to them."""
