"""Services for matches, champions and leaderboards. Each change of state is one function."""
