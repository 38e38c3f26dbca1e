#!/usr/bin/env python
"""The same as the `neuroweb` command."""

from neuroweb.cli import main

if __name__ == "__main__":
    main()
