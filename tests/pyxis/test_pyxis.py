# SPDX-License-Identifier: GPL-2.0-or-later
"""What only the real pyxis and enroot show. No distribution has them, so these need --pyxis."""

import pytest

from rig import DUMP, HOME, roce_nodes
from rig.containers import IMAGE, MOUNTS, make_image
from support import DSCP26, EIGHT, SEVEN, assert_agreed, script_in_manual, uneven_nodes

# By its full name, srun gets no container but the one that the test asks for.
SRUN = "/usr/bin/srun"
CONTAINED = [f"--container-image={IMAGE}", f"--container-mounts={MOUNTS}",
             f"--container-workdir={HOME}"]


@pytest.fixture(autouse=True)
def needs_pyxis(request):
    assert request.config.getoption("pyxis"), "give --pyxis=PREFIX"


def srun(cluster, *options, command=(DUMP,), **env):
    return cluster.run(SRUN, *cluster.whole(), *CONTAINED, *options, *command, **env)


def test_tasks_that_see_none_of_the_hosts_settings_get_the_agreement(start):
    step = srun(start(uneven_nodes()), DSCP26,
                command=["sh", "-ec", f"test ! -e /etc/slurm; {DUMP}"])
    assert_agreed(step)
    assert step.findings == ["rail-dropped"]


def test_the_images_variables_lose_to_detection_and_to_the_user(start):
    cluster = start(roce_nodes(2))
    make_image(cluster.sandbox, IMAGE, NCCL_SOCKET_IFNAME="docker0", NCCL_IB_TC="41",
               NCCL_VERSION="2.21.5")
    step = srun(cluster, DSCP26)
    assert (step.value("NCCL_SOCKET_IFNAME"), step.value("NCCL_IB_TC")) == ("eth0", "104")
    assert (step.value("NCCL_VERSION"), step.output) == ("2.21.5", "")
    assert srun(cluster, DSCP26, NCCL_IB_TC="106").value("NCCL_IB_TC") == "106"


def test_a_container_with_a_dev_of_its_own_is_told_that_it_lacks_the_cards(start):
    cluster = start(roce_nodes(2))
    assert srun(cluster).value("NCCL_IB_HCA") == EIGHT
    assert set(srun(cluster, ENROOT_RESTRICT_DEV="y").findings) == {"devices-hidden"}


def test_a_one_node_job_with_a_network_of_its_own_gets_no_interface_of_the_host(start):
    cluster = start(roce_nodes(1))
    # The kernel lets a container mount sysfs only where a real one is in sight.
    cluster.sh("mkdir /tmp/sys; mount -t sysfs sysfs /tmp/sys", on="n1")
    step = srun(cluster, "--container-unshare=net")
    assert (step.value("NCCL_SOCKET_IFNAME"), step.value("GLOO_SOCKET_IFNAME")) == (None, None)


def test_a_script_that_is_itself_in_a_container_draws_no_warning(start):
    step = start(roce_nodes(2)).sbatch(f"{DUMP} # mpirun", DSCP26, *CONTAINED)
    assert (step.value("NCCL_IB_TC"), step.findings) == ("104", [])


def test_an_image_named_in_the_environment_is_not_for_snccls_own_steps(start):
    step = start(uneven_nodes()).salloc("snccl env", PYXIS_CONTAINER_IMAGE=IMAGE)
    assert step.status == 0 and SEVEN in step.output


def test_the_manuals_script_with_a_stand_in_for_torchrun(start):
    cluster = start(roce_nodes(2))
    cluster.write("job.sh", script_in_manual("Containers").replace("srun", SRUN, 1).replace(
        "/dev/infiniband,", f"{MOUNTS},/dev/infiniband,"))
    cluster.write("train.py", f"exec {DUMP}\n")
    cluster.write("bin/torchrun", '#!/bin/sh\nexec sh "$@"\n')
    make_image(cluster.sandbox, IMAGE, PATH="/work/bin:/usr/bin")
    step = cluster.wait_job(int(cluster.run("sbatch", "--parsable", "job.sh", IMAGE=IMAGE).output))
    assert (step.value("NCCL_IB_HCA"), step.value("PET_NNODES"), step.output) == (EIGHT, "2", "")
