"""2048: its rules, the networks that play it, and the tasks that evolve them. No Django."""
