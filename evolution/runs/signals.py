"""Signals through which other apps follow a run. Each is sent with the keyword `run`."""

from django.dispatch import Signal

# The run has finished, been stopped or failed. Sent again if it is extended and ends again.
# A receiver's exception is logged, and affects neither the run nor the worker.
run_ended = Signal()
# The run has a new name. Sent inside the transaction that stores it.
run_renamed = Signal()
# The run is about to be deleted: its lease is revoked, and its rows still exist.
run_deleting = Signal()
