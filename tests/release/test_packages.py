# SPDX-License-Identifier: GPL-2.0-or-later
"""The .deb, which "run" has built and installed, and the RPM."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from rig import STATE, roce_nodes

TOP = Path(__file__).resolve().parents[2]
WORK = Path("/work")
MAIN_JOB = """
import pathlib, rig
with rig.Cluster(rig.roce_nodes(2, rails=2), pathlib.Path("/usr")) as cluster:
    print(cluster.srun("--nccl-profile=roce-dscp26").value("NCCL_IB_HCA"))
"""


@pytest.fixture(autouse=True)
def only_in_the_throw_away_root():
    assert Path("/made-with").exists(), "these tests change packages: use tests/release/run"


@pytest.fixture
def switch_on():
    """The manual's line, once the observing is over."""
    step = re.search(r"^echo .* > /etc/slurm/.*", (TOP / "docs/admins.md").read_text(), re.M)[0]
    assert step in (TOP / "docs/spank_snccl.8.scd").read_text()
    return step.replace(" mode=observe", "")


@pytest.fixture
def slurm(sh):
    """This machine's release, and the first that is not that one."""
    major, minor = re.search(r"(\d+)\.(\d+)", sh("slurmd -V")).groups()
    return f"{major}.{minor}", f"{major}.{int(minor) + 1:02}"


@pytest.fixture
def version(sh):
    return sh("snccl --version").split()[1]


@pytest.fixture
def apart(sh, tmp_path):
    """Runs a script whose changes to the system the other tests do not see."""
    overlays = f"""mount -t tmpfs scratch {tmp_path}/apart
        for top in etc usr var; do
            cd {tmp_path}/apart; mkdir $top $top.work
            mount -t overlay -o lowerdir=/$top,upperdir=$top,workdir=$top.work apart /$top
        done
    """
    (tmp_path / "apart").mkdir()
    return lambda script: sh(f"unshare --mount bash -exc {shlex.quote(overlays + script)}")


def check_removal(apart, switch_on, install, remove):
    said = apart(f"""
        {install}
        {switch_on}
        {remove} && exit 1
        {install}
        test -x /usr/bin/snccl
        SNCCL_FORCE_REMOVE=yes {remove}
        test ! -e /usr/bin/snccl

        {install}
        echo '  required /opt/slurm/spank_snccl.so strict' > /etc/slurm/plugstack.conf
        printf '#required spank_snccl.so\\noptional spank_snccl.so\\n' |
            tee /etc/slurm/plugstack.conf.d/snccl.conf
        {remove} && exit 1
        rm /etc/slurm/plugstack.conf
        {remove}
        test ! -e /usr/bin/snccl""")
    assert "\n/etc/slurm/plugstack.conf.d/snccl.conf:1:required spank_snccl.so\n" in said
    assert said.count("snccl: not removed") == 2


def test_lintian_finds_no_error_and_no_warning(sh):
    # That one tag is about the age of lintian.
    sh("lintian --allow-root --fail-on error,warning --suppress-tags newer-standards-version"
       " snccl_*.changes", WORK)


def test_the_deb_depends_on_the_slurm_release_that_it_was_built_for(sh, slurm, version):
    package = "slurm-wlm-basic-plugins"
    fields = sh("dpkg-query -Wf '${Version}: ${Depends}' snccl")
    assert fields.startswith(f"{version}+slurm{slurm[0]}: ")
    assert f"{package} (>= {slurm[0]}), {package} (<< {slurm[1]}~)" in fields


def test_the_deb_is_off_until_the_manuals_one_step_and_then_runs_the_main_job(start, switch_on):
    cluster = start(roce_nodes(2, rails=2), plugstack=None)
    # The rig hides the machine's /etc/slurm, which is as the packages left it.
    shutil.copytree("/etc/slurm", cluster.path(f"{STATE}/shipped"))
    for host in cluster.hosts():
        cluster.sh(f"rm /etc/slurm/snccl.conf; cp -r {STATE}/shipped/. /etc/slurm", on=host)
    assert cluster.srun().exported == set()

    for host in cluster.hosts():
        cluster.sh(switch_on, on=host)
    step = cluster.srun("--nccl-profile=roce-dscp26")
    assert step.value("NCCL_IB_HCA") == "=mlx5_0:1,mlx5_1:1"
    assert step.value("NCCL_IB_TC") == "104"
    assert step.output == ""

    cluster.write_etc("slurm/snccl.conf", "[site]\nNCCL_DEBUG = WARN\n")
    assert cluster.srun().value("NCCL_DEBUG") == "WARN"


def test_the_deb_can_be_upgraded_but_not_removed_while_slurm_requires_it(apart, switch_on):
    check_removal(apart, switch_on, f"dpkg -i {WORK}/snccl_*.deb", "dpkg -r snccl")


def test_the_rpm_builds_from_the_tarball_and_keeps_the_same_rules(
        sh, sources, tmp_path, slurm, version, apart, switch_on):
    sh("autoreconf -fi; ./configure; make dist", sources)
    # Debian's rpm knows of no installed package. The .deb's build has optimised and run the tests.
    sh(f"rpmbuild -tb --nodeps --without check -D '_topdir {tmp_path}' -D 'optflags -O0'"
       f" snccl-{version}.tar.gz", sources)
    rpm, = tmp_path.glob(f"RPMS/*/snccl-{version}-1.slurm{slurm[0]}.*.rpm")
    requires = set(sh(f"rpm -qp --requires {rpm}").splitlines())
    assert requires >= {f"slurm >= {slurm[0]}", f"slurm < {slurm[1]}"}
    assert not re.search("^/etc", sh(f"rpm -qpl {rpm}"), re.MULTILINE)

    command = "rpm --dbpath /var/tmp/rpm --nodeps"
    check_removal(apart, switch_on, f"{command} -U --force {rpm}", f"{command} -e snccl")
    assert "\n=mlx5_0:1,mlx5_1:1\n" in apart(f"""
        dpkg -r snccl
        {command} -U {rpm}
        PYTHONPATH={TOP}/tests/cluster python3 -Bc '{MAIN_JOB}'""")


def test_the_tarball_has_every_file_and_the_build_needs_no_scdoc(sh, sources, version):
    files = {str(path.relative_to(sources)) for path in sources.rglob("*")
             if path.is_file() and path.name != ".gitignore"}
    said = sh("""mkdir ../bin; ln -s /usr/bin/* ../bin; rm ../bin/scdoc; PATH=$PWD/../bin
        autoreconf -fi; ./configure; make dist
        make install-man DESTDIR=$PWD/../root; test ! -e ../root""", sources)
    assert "install scdoc" in said
    packed = sh(f"tar -tf snccl-{version}.tar.gz | cut -d/ -f2-", sources).splitlines()
    assert files - set(packed) == set()
