"""Pages and sockets for playing."""
