"""Records an episode of a Gymnasium environment."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

from evolution.engine.extras import import_extra
from evolution.engine.network import Network
from evolution.engine.recording import EpisodeStep, Recording, record_steps
from evolution.tasks.gym.environment import EnvironmentSource, create_environment
from evolution.tasks.gym.policy import Policy
from evolution.tasks.gym.task import iterate_rewards

RENDER_MODE = "rgb_array"
DEFAULT_STEPS_PER_SECOND = 30
# Every network plays the same episode, so that champions are comparable.
EPISODE_SEED = 0


class _FrameRenderer:
    """Renders an environment until that first fails, and then keeps the cause."""

    def __init__(self, environment: Any) -> None:
        self._environment = environment
        self.failure = "" if environment.render_mode == RENDER_MODE else "it has no rgb_array mode"

    def render(self) -> Any:
        if self.failure:
            return None
        try:
            pixels = self._environment.render()
        except import_extra("gymnasium.error", "gym").DependencyNotInstalled as error:
            self.failure = str(error)
        except Exception as error:
            # The note is public, and an exception's text may not be.
            self.failure = f"it raised {type(error).__name__}"
        else:
            self.failure = "it returned no image" if pixels is None else ""
            return pixels
        return None


def record_environment_episode(source: EnvironmentSource, network: Network) -> Recording:
    """Record one episode. If the environment cannot render, the frames have no images."""
    policy = Policy(network)
    with _create_rendering_environment(source) as environment:
        renderer = _FrameRenderer(environment)
        totals = accumulate(iterate_rewards(environment, policy, EPISODE_SEED))
        recording = record_steps(
            policy.network,
            (EpisodeStep(renderer.render, total) for total in totals),
            float(environment.metadata.get("render_fps") or DEFAULT_STEPS_PER_SECOND),
        )
    if not renderer.failure:
        return recording
    note = (
        f"This environment cannot render ({renderer.failure}). Activations and reward still play."
    )
    return replace(recording, notes=(*recording.notes, note))


def _create_rendering_environment(source: EnvironmentSource) -> Any:
    environment = create_environment(source)
    if RENDER_MODE not in environment.metadata.get("render_modes", ()):
        return environment
    if isinstance(source, str):
        environment.close()
        return create_environment(source, render_mode=RENDER_MODE)
    # A factory takes no arguments.
    environment.unwrapped.render_mode = RENDER_MODE
    return environment
