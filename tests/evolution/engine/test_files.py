import subprocess
import sys

import pytest

from evolution.engine.files import write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX limits and modes.")

WRITE_PAST_LIMIT = """
import resource, sys
from evolution.engine.files import write_atomically

resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
write_atomically(sys.argv[1], "x" * 101)
"""


def test_failed_write_keeps_the_old_content(tmp_path):
    path = tmp_path / "champion.json"
    path.write_text("old")

    result = subprocess.run(
        [sys.executable, "-B", "-c", WRITE_PAST_LIMIT, path], capture_output=True
    )

    assert f"File too large: '{path}'" in result.stderr.decode()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_replacing_keeps_permissions_and_symbolic_links(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)

    write_atomically(link, "new")

    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
