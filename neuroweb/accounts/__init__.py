"""User accounts: sign-up, sign-in, passwords and their rate limits."""
