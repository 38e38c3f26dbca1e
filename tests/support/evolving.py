"""Runs the `evolve` command as a subprocess with its own data directory."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

FINAL_SIZES_QUERY = """
SELECT mean_neurons AS neurons, mean_links AS links, json_array_length(species_sizes) AS species
FROM evolution_generation ORDER BY id DESC
"""


def run_evolve_command(data_directory, *arguments, **overrides):
    """Return the command's JSON, with the final mean network size and the peak memory in MB."""
    command = [sys.executable, "-m", "neuroweb", "evolve", "--json", *map(str, arguments)]
    command += [f"--set={name}={value}" for name, value in overrides.items()]
    environment = os.environ | {"NEUROWEB_DATA_DIR": str(data_directory)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        result = json.loads(process.stdout.read())
        peak_kilobytes = os.wait4(process.pid, 0)[2].ru_maxrss
    with closing(sqlite3.connect(data_directory / "neuroweb.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        sizes = dict(database.execute(FINAL_SIZES_QUERY).fetchone())
    return result | sizes | {"megabytes": peak_kilobytes / 1000}
