# SPDX-License-Identifier: GPL-2.0-or-later
"""Open MPI's mpirun from a script with no snccl line, over its own TCP transport and UCX."""

from peers import PYTHON, awkward_nodes, carriers, client, right_sums, sums
from rig import DUMP, plain_nodes, roce_nodes

AGREE = 'eval "$(snccl env)"\n'
MPIRUN = f"mpirun --timeout 100 --bind-to none {PYTHON} allreduce.py"
OVER_UCX = ("export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any"
            " UCX_TLS=tcp,self\n")


def mpi_cluster(start, nodes):
    cluster = start(nodes)
    client(cluster, "allreduce.py")
    return cluster


def submit(cluster, script, profiles):
    return cluster.sbatch(script, "--ntasks-per-node=1", f"--nccl-profile={profiles}")


def routed(nodes):
    """Gives each node its own subnet of the fast network."""
    for node in nodes:
        link = node.links[-1]
        link.network, link.gateway = f"fast{node.number}", f"10.1.{node.number}.254"
        link.addresses = [f"10.1.{node.number}.1/24"]
        node.commands.append(f"ip route add 10.1.0.0/16 via {link.gateway}")
    return nodes


def test_by_itself_open_mpi_tries_the_dead_end(start):
    cluster = mpi_cluster(start, awkward_nodes())
    step = submit(cluster, MPIRUN.replace("100", "15"), "none")
    assert step.status and not sums(step)
    assert any(cluster.sh("ip -4 neighbour show dev usb0", on=node.name) for node in cluster.nodes)


def test_mpirun_works_where_interface_names_differ(start):
    cluster = mpi_cluster(start, awkward_nodes(3))
    step = submit(cluster, MPIRUN, "ompi")
    assert (step.status, sums(step)) == (0, right_sums(3))
    assert carriers(cluster) == {"fast"}
    assert "OMPI_MCA" not in step.output


def test_mpirun_works_on_a_routed_network_where_names_are_alike(start):
    cluster = mpi_cluster(start, routed(awkward_nodes(same_names=True)))
    step = submit(cluster, MPIRUN, "ompi")
    assert (step.status, sums(step), step.findings) == (0, right_sums(2), [])
    assert carriers(cluster) == {"fast1", "fast2"}


def test_where_neither_names_nor_subnets_are_alike_open_mpi_is_left_to_choose(start):
    nodes = plain_nodes(2)
    for node in nodes:
        node.manage_over(f"ens{node.number}", f"rack{node.number}", f"10.1.{node.number}.1/24",
                         f"10.1.{node.number}.254")
    step = submit(mpi_cluster(start, nodes), MPIRUN, "ompi")
    assert (step.status, sums(step)) == (0, right_sums(2))
    assert "OMPI_MCA_btl_tcp_if_include" in step.finding("names-differ")


def test_each_rank_gets_names_that_fit_its_node_even_if_mpirun_copies_them(start):
    step = submit(start(awkward_nodes(3)), f"""mpirun --bind-to none {DUMP} own
                  mpirun --bind-to none -x NCCL_SOCKET_IFNAME {DUMP} copied""", "ompi")
    assert step.only("own").by_node("NCCL_SOCKET_IFNAME") == {
        "n1": "ens1,ens2,ens3", "n2": "ens2", "n3": "ens3"}
    assert step.only("copied").value("NCCL_SOCKET_IFNAME") == "ens1,ens2,ens3"
    assert "GLOO_SOCKET_IFNAME" in step.finding("names-differ")


def test_all_ranks_of_mpirun_drop_a_dead_rail_and_have_as_many_ports(start):
    nodes = roce_nodes(3, rails=2)
    nodes[2].port("mlx5_1").set_state("down")
    step = start(nodes, policy="[site]\nignore-user = NCCL_IB_*\n").sbatch(f"""
        mpirun --bind-to none {DUMP} given
        NCCL_IB_DISABLE=1 mpirun --bind-to none {DUMP} ignored""", "--ntasks-per-node=1")
    assert (len(step.tasks), step.value("NCCL_IB_HCA")) == (6, "=mlx5_0:1")
    assert step.only("ignored").value("NCCL_IB_DISABLE") == "1"
    assert step.findings.count("rail-dropped") == 1


def test_mpirun_under_salloc_works_from_a_host_that_is_not_on_the_chosen_network(start):
    cluster = mpi_cluster(start, awkward_nodes())
    step = cluster.salloc(AGREE + MPIRUN, "--ntasks-per-node=1", "--nccl-profile=ompi")
    assert (step.status, sums(step)) == (0, right_sums(2))
    assert carriers(cluster) == {"fast"}


def test_by_itself_ucx_tries_the_dead_end(start):
    cluster = mpi_cluster(start, awkward_nodes())
    step = submit(cluster, OVER_UCX + MPIRUN, "ompi")
    assert step.status and "dest_addr=192.168.7." in step.output


def test_without_rdma_ucx_keeps_to_the_chosen_network(start):
    cluster = mpi_cluster(start, awkward_nodes())
    step = submit(cluster, OVER_UCX + MPIRUN, "ompi,ucx")
    assert (step.status, sums(step)) == (0, right_sums(2))
    assert carriers(cluster) == {"fast"}
