"""Competitions: entrants evolve networks under equal rules, and a secret test ranks them."""
