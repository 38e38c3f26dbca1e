"""Decides which process evolves which run, and when: queue, lease, heartbeat, time slice."""
