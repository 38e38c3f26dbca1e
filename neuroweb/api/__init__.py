"""The implementation of `neuroweb.evolve`."""
