"""Evolving networks, and browsing what was evolved."""

import os

# Runs repeat only with BLAS on one thread. Apple's Accelerate reads this, not threadpoolctl.
os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
