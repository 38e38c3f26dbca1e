"""Gymnasium environments as tasks. Importing this package does not import Gymnasium."""
