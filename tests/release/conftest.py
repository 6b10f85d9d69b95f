# SPDX-License-Identifier: GPL-2.0-or-later
import shutil
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]


@pytest.fixture
def sources(tmp_path):
    """A copy that the test may change and build in."""
    return shutil.copytree(TOP, tmp_path / "sources", symlinks=True,
                           ignore=shutil.ignore_patterns("build", ".git"))
