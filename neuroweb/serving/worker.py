"""Entry point of the supervised worker.

It starts to work when its parent writes to stdin, and exits when the parent closes it, or dies.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil

from neuroweb import cli
from neuroweb.serving.supervisor import START_MESSAGE, STOP_TIMEOUT_SECONDS, kill_process_group

NICENESS = 10


def main() -> None:
    """Run the `worker` command at low priority."""
    lower_priority()
    # On Windows, a blocking read on stdin would block DLL loading.
    parent_pipe_fd = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.environ["DJANGO_SETTINGS_MODULE"] = "neuroweb.settings"
    cli.set_up_django(cli.PRELOADED_MODULES["worker"])
    if os.read(parent_pipe_fd, len(START_MESSAGE)):
        # The interrupt can arrive before the command handles it, as when the port is in use.
        with suppress(KeyboardInterrupt):
            threading.Thread(target=exit_on_pipe_close, args=[parent_pipe_fd], daemon=True).start()
            cli.main(["worker"], is_set_up=True)


def lower_priority() -> None:
    """Give the web process scheduling priority over this one."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)


def exit_on_pipe_close(parent_pipe_fd: int) -> None:
    """Interrupt this process at end of file, and kill its group if it does not exit in time."""
    os.read(parent_pipe_fd, 1)
    signal.raise_signal(signal.SIGINT)
    time.sleep(STOP_TIMEOUT_SECONDS)
    kill_process_group(os.getpid())


if __name__ == "__main__":
    main()
