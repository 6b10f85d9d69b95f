# SPDX-License-Identifier: GPL-2.0-or-later
import os
import subprocess

import pytest

pytest_plugins = ["rig.fixtures"]
pytest.register_assert_rewrite("support")


@pytest.fixture
def sh():
    """Runs a script that must succeed, and returns all that it printed."""
    def run(script, folder="/"):
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, text=True,
                              env=os.environ | {"MAKEFLAGS": f"-j{os.cpu_count()}"},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == 0, done.stdout[-5000:]
        return done.stdout
    return run
