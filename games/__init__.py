"""Games: as tasks to evolve networks on, and as matches that people play against them."""
