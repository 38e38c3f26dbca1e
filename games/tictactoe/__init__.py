"""Tic-tac-toe: its rules, and the tasks that evolve networks to play it. No Django."""
