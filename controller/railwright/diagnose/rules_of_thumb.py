"""Where the ordinary ends and a fault begins. None of these was fitted to a real fabric."""

IDLE = 0.01
"""Of line rate. Below it is no more than BGP, LLDP and a job's bootstrap."""
FULL = 0.9
"""Of line rate. Counters average over seconds, and collectives pause between steps."""
PAUSED = 0.25
"""Of the time. The count is an upper bound: it takes each frame for the longest pause, and
includes the frames that end one. Bursts that ECN then calms stay well below it."""
STALLED = 0.1
"""Of line rate. A receiver that pauses and takes less has stopped, and is not merely slow."""
ERRORS = 10
"""Frames. Behind FEC a sound link loses about one in 10^10, which is one in 15 minutes at 400G."""
DISCARDS = 10
"""Packets. A host sends the odd one to an address that it may not reach."""
STRAY = 0.5
"""Of one NIC's traffic. A NIC marks all its RDMA alike, and sends little else."""
SKEW = 0.5
"""Of an even share, above or below. Less costs too little to be the answer."""
CHANCE = 0.001
"""That fair hashing would make any of the job's links look as uneven."""
ALL_TO_ALL_PEERS = 7
"""The most that a NIC is taken to send to, since experts are often spread over only 8 nodes."""
CROWDED = 0.25
"""Of the traffic on a switch's uplinks. Others have more, since some of the job's stays below."""
HELD_BACK = 0.6
"""Of line rate. A job that runs faster has lost no more than colliding flows commonly cost."""
LAGGING = 0.6
"""Of the median rate. The first and last stages of a pipeline, and a tree's leaves, send less."""
FEW = 0.34
"""Of the job's NICs. Where more lag, that is the job's own pattern."""
