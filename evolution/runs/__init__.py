"""What happens to a run: queueing, evolving under a lease, storing, exporting, deleting."""
