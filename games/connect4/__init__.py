"""Connect Four: rules, evaluation, search and self-play. It needs no Django."""
