"""Where the site and the Python API find their presets."""

PRESET_MODULES = [
    "games.presets",
    "evolution.tasks.alphabet",
    "evolution.tasks.xor",
    "evolution.tasks.circles",
    "evolution.tasks.iris",
    "evolution.tasks.double_pole",
]
