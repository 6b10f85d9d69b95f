# SPDX-License-Identifier: GPL-2.0-or-later
"""The checks of the manual that need Slurm or a package. tests/lint has the others."""

import re
from pathlib import Path

from rig import plain_nodes

TOP = Path(__file__).resolve().parents[2]
OPTION = r"--[a-z][a-z-]*"


def test_spank_snccl_8_describes_exactly_the_plugins_arguments_and_options(start):
    page = (TOP / "docs/spank_snccl.8.scd").read_text()
    said = start(plain_nodes(1), plugstack="nonsense").run("srun", "--help").output
    arguments = re.findall(r"(?:^| )([a-z]+)", re.search(r"it takes (.*)", said)[1])
    section = page.split("\n# ARGUMENTS\n")[1].split("\n# ")[0]
    assert re.findall(r"^\*([a-z]+)", section, re.MULTILINE) == arguments
    assert (set(re.findall(rf"^\*({OPTION})\*", page, re.MULTILINE))
            == set(re.findall(r"^ +(--nccl-[a-z-]+)", said, re.MULTILINE)))


def test_the_installed_man_pages_name_the_installed_files(sh, prefix):
    pages = sh(f"zcat -f {prefix}/share/man/man?/{{snccl.1,snccl.conf.5,spank_snccl.8}}*")
    assert not re.search("[A-Z]+DIR|SLURMRELEASE", pages)
    paths = [re.sub(r"\\[&]?", "", path) for path in re.findall(rf"\\fI({prefix}/.*?)\\fR", pages)]
    assert any(path.endswith("/spank_snccl.so") for path in paths)
    assert [path for path in paths if "/etc" not in path and not Path(path).exists()] == []
