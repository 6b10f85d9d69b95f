spank_snccl(8)

# NAME

spank_snccl - Slurm plugin that gives GPU jobs the right NCCL network settings

# SYNOPSIS

In plugstack.conf:

*required spank_snccl.so* [*default=*_PROFILES_] [*config=*_PATH_]
\[*mode=*on|observe|off] [*steps=*gpu|all] [*timeout=*_SECONDS_] [*strict*]

# DESCRIPTION

Before a step's tasks start, its nodes test their RDMA ports and interfaces, agree
on those that work for all, and export variables such as NCCL_IB_HCA and
NCCL_SOCKET_IFNAME. While the tasks run, their links and ranks are watched.
concepts.md in the manual says which steps get what.

# SWITCHING IT ON

Add the line above to plugstack.conf, once, on the compute nodes and wherever
srun, sbatch or salloc run. It holds from the next step. With the .deb and
Debian's or Ubuntu's Slurm, to observe first:

```
echo 'required spank_snccl.so mode=observe' > /etc/slurm/plugstack.conf.d/snccl.conf
```

Otherwise plugstack.conf is beside slurm.conf. Put the line after that of pyxis,
which copies an image's variables over the job's. If *PluginDir* does not include
the plugin's folder, give its full path.

Configless Slurm hands out plugstack.conf, but neither the files that it includes
nor the policy. So put the line into the controller's file itself, and run
*scontrol reconfigure*.

This build loads only into Slurm SLURMRELEASE. Rebuild it for each new release,
and delete the line before you remove it.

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
	When a step ends, print the bytes that each rail, priority and interface
	sent, and warn of an idle rail, a wrong path or a port that lost packets.

*--nccl-on-fault*=requeue|warn
	With *requeue*, a batch job is requeued without a node that costs a launch
	rails, or whose link failed before a step or the script did. The script then
	starts again from its first line. A job moves at most three times, and only if
	Slurm has other nodes for it. The default is the policy's *on-fault*, or *warn*.

# DIAGNOSTICS

A healthy step prints nothing. A finding goes to the user's standard error with
the nodes, a remedy and a code, and to syslog with the tag snccl. After a warning
the tasks start, and after an error none does. The plugin never drains a node.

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
	The manual.

# SEE ALSO

*snccl*(1), *snccl.conf*(5), *spank*(8), *slurm.conf*(5)
