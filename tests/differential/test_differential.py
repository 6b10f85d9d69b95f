# SPDX-License-Identifier: GPL-2.0-or-later
"""The short differential run. "./dev soak" makes the long one."""

import pytest

from differential import try_site


@pytest.mark.parametrize("seed", range(1, 7))
def test_no_job_is_worse_off_with_snccl(prefix, seed):
    counts = try_site(prefix, 5, seed)
    assert (counts["passed"], counts["failed"]) == (5, 0)
