"""The thresholds at which a measurement counts as a problem. None was fitted to a real fabric."""

IDLE = 0.01
"""A share of line rate. BGP, LLDP and a job's bootstrap stay below it."""
FULL = 0.9
"""A share of line rate. Counters average over seconds, and collectives rest between steps."""
PAUSED = 0.25
"""A share of time. The estimate is an upper bound: it assumes that each frame is the longest pause,
and includes resume frames. Bursts that ECN then controls stay well below it."""
STALLED = 0.1
"""A share of line rate. A receiver that pauses and accepts less has stopped, not just slowed."""
ERRORS = 10
"""Frames. With FEC, a good link loses about one in 10^10, or one in 15 minutes at 400G."""
DISCARDS = 10
"""Packets. A host occasionally sends one to an address that it may not reach."""
STRAY = 0.5
"""A share of one NIC's traffic. A NIC marks all its RDMA alike, and sends little else."""
SKEW = 0.5
"""The deviation from an even share. A smaller one costs too little to explain a slow job."""
CHANCE = 0.001
"""The probability that fair hashing would make any of the job's links look as uneven."""
ALL_TO_ALL_PEERS = 7
"""The most peers that a NIC is assumed to send to, as experts often span only 8 nodes."""
CROWDED = 0.25
"""Other jobs' share of a switch's uplinks: a lower bound, as some of the job's stays below."""
HELD_BACK = 0.6
"""A share of line rate. A faster job has lost no more than hash collisions commonly cost."""
LAGGING = 0.6
"""A share of the median. A pipeline's first and last stages, and a tree's leaves, send less."""
FEW = 0.34
"""A share of the job's NICs. If more of them lag, that is the job's own traffic pattern."""
