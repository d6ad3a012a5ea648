"""The QoS feature: maps, queues, buffers and shared profiles."""
