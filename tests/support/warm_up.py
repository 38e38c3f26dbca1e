"""The fork server imports this, so that the commands it forks have their kernels loaded."""

import django

from evolution.engine.evolution import Evolution
from evolution.tasks.xor import PRESETS

django.setup()
Evolution(PRESETS[0], PRESETS[0].settings, seed=0).warm_up()
