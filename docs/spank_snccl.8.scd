spank_snccl(8)

# NAME

spank_snccl - Slurm plugin that gives GPU jobs the right NCCL network settings

# SYNOPSIS

In plugstack.conf:

*required spank_snccl.so* [*default=*_PROFILES_] [*config=*_PATH_]
\[*mode=*on|observe|off] [*steps=*gpu|all] [*timeout=*_SECONDS_] [*strict*]

# DESCRIPTION

Before a step's tasks start, each node says which RDMA ports and interfaces it
has, and tests them with a little traffic. srun picks those that work for all, and
each node turns that choice into variables such as NCCL_IB_HCA and
NCCL_SOCKET_IFNAME. If one of those links fails while the tasks run, the user is
told.

These _detected_ values go to all nodes of a step or to none. _Policy_ values,
from profiles and *snccl.conf*(5), do not depend on other nodes and are exported
either way. A user's own value stays, unless the policy pins or ignores it.

A one-node job decides alone. In a larger job, each step of two or more nodes
agrees afresh. A batch script, a one-node step, and a step on all nodes but the
first are parts of something larger, such as mpirun. They use the job's
agreement, which an extra step named snccl-env makes before the script starts.

# SWITCHING IT ON

Installing changes nothing. Add the line above to plugstack.conf, once, on the
compute nodes and wherever srun, sbatch or salloc run. It holds from the next
step, with no restart. With the .deb and Debian's or Ubuntu's Slurm, as root:

```
echo 'required spank_snccl.so' > /etc/slurm/plugstack.conf.d/snccl.conf
```

Otherwise plugstack.conf is beside slurm.conf, unless *PlugStackConfig* says
otherwise. Put the line after that of pyxis. If *PluginDir* does not include the
plugin's folder, give its full path, which is under FILES. A firewall must let
the nodes reach srun's host on *SrunPortRange*, and each other on any TCP port.

Configless Slurm hands out plugstack.conf, but neither the files that it includes
nor the policy file.

This build loads only into Slurm SLURMRELEASE. While a *required* plugin is
missing or built for another release, Slurm runs no job on that host. So rebuild
it for each new release, and delete the line before you remove it.

# ARGUMENTS

*default=*_PROFILES_
	The profiles of jobs that name none, separated by commas. The default is
	*auto*.

*config=*_PATH_
	The policy file, which may be absent. _PATH_.d/\*.conf is read after it.

*mode=*on|observe|off
	*observe* logs what would happen, and never exports, prints, fails or keeps a
	task from starting.
	*off* only accepts the options. The other nodes of a step would wait for a
	node that is off here, so switch off single nodes in the policy file. That
	file can lower the mode, but not raise it. The default is *on*.

*steps=*gpu|all
	With *gpu*, the default, a step without GPUs is left alone unless it names a
	profile, is heterogeneous, or has whole nodes with GPUs.

*timeout=*_SECONDS_
	How long a step waits for its slowest node, from 1 to 86400. The default is
	60. A node's Prolog counts towards it.

*strict*
	Fail a step when the policy is broken or the nodes cannot agree.

Any other word switches the plugin off, with an error from srun, sbatch and
salloc.

# OPTIONS OF SRUN, SBATCH AND SALLOC

An option of sbatch or salloc holds for the job's steps.

*--nccl-profile*=_NAME_[,_NAME_...]
	The profiles to use, which *snccl profiles* lists. One that sets a fabric
	replaces the default's, and the others add to it. *none* turns off everything
	but pins.

*--nccl-explain*
	Print each variable and port with its reason, or why the step gets nothing.

*--nccl-report*
	When a step ends, print the bytes that each rail, priority
	and interface sent, and warn if a rail stayed idle or the data took another
	way than planned, or if a port lost far more packets than its peers. The
	counters are per port, so they include other jobs' traffic.

*--nccl-on-fault*=requeue|warn
	With *requeue*, a batch job is requeued without a node that costs a launch
	rails, or whose link failed before a step or the script did. The script then
	starts again from its first line. A job moves at most three times, and only if
	Slurm has other nodes for it. The default is the policy's *on-fault*, or *warn*.

# DIAGNOSTICS

A healthy step prints nothing. A finding goes to the user's standard error, once
per step, with the nodes, a remedy and a stable code:

```
snccl: warning: gpu[07,31]: mlx5_5 is down; using 7 of 8 rails on
every node; --exclude=gpu[07,31] avoids this [rail-dropped]
```

After a warning the tasks start, and after an error none does. An unknown or
disallowed profile is refused, at submission where the submit host can tell. If
the policy is broken or the nodes cannot agree, every node gets policy values
only, unless *strict* is given. The plugin never drains a node.

Each step that it serves leaves a JSON line in syslog, tagged snccl, and so does
each fault during the run. *snccl fleet* sums them up.

# PROCESSES

The plugin links only libc, and parses no file or network message. slurmstepd
starts one *snccl agent* for each step, as the job's user. srun starts one
*snccl coordinator* for a step of several nodes, or for a report. Under
*--nccl-on-fault=requeue* that one runs scontrol and sbatch, and may outlive a
launcher's step by ten seconds.

# ENVIRONMENT

SNCCL_EXPORTED, SLURM_NCCL_AGREEMENT and SLURM_SNCCL\_\* are the plugin's own. With
them, later steps tell snccl's values from the user's, and find the job's
agreement.

# FILES

_PLUGINDIR/spank_snccl.so_
	The plugin.

_BINDIR/snccl_
	The program that it starts.

_SYSCONFDIR/slurm/snccl.conf_
	The default policy file.

_DOCDIR/_
	The manual. findings.md lists the codes, and admins.md covers failures and
	upgrades.

# SEE ALSO

*snccl*(1), *snccl.conf*(5), *spank*(8), *slurm.conf*(5)
