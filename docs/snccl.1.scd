snccl(1)

# NAME

snccl - show, plan and check the NCCL network settings of Slurm jobs

# SYNOPSIS

*snccl* _COMMAND_ [_OPTION_...] [_ARGUMENT_...]++
*snccl* *--help* | *--version*

# DESCRIPTION

The plugin *spank_snccl*(8) gives each GPU job the NCCL variables that work on
all of its nodes. This program shows what it would choose, tests the fabric, and
says why jobs failed. Only *health* needs root.

Every command takes *--help*, and *--json* to print its result as JSON.

# COMMANDS

## survey [OPTION...] [SRUN OPTION... | INVENTORY...]

Says which models of node there are, with their ports' roles, which nodes are
odd, what enabling snccl would change, and what it cannot know. It goes by the
policy whatever its mode, and needs no plugin. It exits with 1 if a node is odd
or does not answer.

It takes its nodes as *check* does, and leaves out one that is silent for 30 s
after the others. If a saved inventory is unreadable, no policy is written.

*--write-policy* _FILE_
	Write a policy that names and counts each model's rails, and refuses no job.
	The file must not exist.

*--config* _FILE_, *--nccl-profile* _NAMES_
	The policy file, which the nodes must see too, and the profiles. They default
	to those in plugstack.conf.

*--json*
	Print all models and remarks, with nothing folded away.

## show [--json] [INVENTORY...]

Shows this node's RDMA ports, interfaces and GPUs, or those of saved
inventories. It gives each port's distance to each GPU, and its role as far as
the node alone can tell.

*--json*
	Print an inventory with the routes, which *plan* reads.

## plan [OPTION...] [INVENTORY...]

Decides for saved inventories as a step on those nodes would, with no Slurm or
hardware, and explains each variable. It follows the saved routes, but sends no
traffic. With no inventory, it gives the policy's values alone.

*-p*, *--profile* _NAMES_
	Profiles, as for srun's *--nccl-profile*.

*-c*, *--config* _FILE_
	The policy file.

*--default* _NAMES_
	As *default=* in plugstack.conf, which this program does not read.

*--partition* _NAME_
	Apply that partition's section of the policy.

*--gpus* [_NODES_=]_LIST_
	The step's GPUs, as 0,4-7 or all, in place of those of the step that saved
	the inventory. It may be repeated, and the later one wins.

*--clean*
	Leave out your environment and this machine's nccl.conf files.

*-n*, *--node* _NAME_
	Write only this node's values.

*-f*, *--format* _FORMAT_
	*table* (the default), *sh*, *sbatch*, *nccl.conf*, *python* or *json*. If
	the nodes need values that one file cannot hold, a warning says so.

*--json*
	The same as *--format json*.

## env [OPTION...]

Agrees over all nodes of the job, and prints the settings as shell exports, for
*eval*. Later steps on some of the job's nodes inherit the agreement. If it fails,
the output is *false*.

*-p*, *--profile* _NAMES_
	Profiles, in place of the job's.

*--jobid* _JOB_
	Agree for this job, from outside it. It must not be heterogeneous.

*--explain*
	Print each variable with its reason, on standard error.

*--json*
	Print {"export": {NAME: VALUE}, "unset": [NAME]}.

## check [OPTION...] [SRUN OPTION...]

Starts a step with the settings that a job would get, checks each host, and
sends real traffic over every rail. It names what is faulty, and ends with the
nodes to exclude. Inside an allocation, or with srun's --jobid, it takes all of
that job's nodes. Other options go to *srun*(1), but those for its stdio.

*--nccl-tests* _PATH_
	If the fabric is sound, run this MPI build of all_reduce_perf with one task a
	node, for at most 10 minutes, and report its bus bandwidth.

*--local*
	Check only this host, with no job and no traffic. The policy says which
	ports are its rails.

*--config* _FILE_, *--nccl-profile* _NAMES_, *--partition* _NAME_
	With *--local*: the policy file, the profiles and the partition's section to
	apply. The first two default to those in plugstack.conf.

*--json*
	Print every node's results.

## health [--drain] [--settle=SECONDS] [--json]

Checks this node's rails, for HealthCheckProgram, an Epilog or NHC, and notices
those that flapped or vanished since its last run. It finds the plugin's
arguments, the policy and the node's partitions by itself.

Slurm drains a node for good if its Prolog or Epilog fails. So there the status
is 0 in place of 2, and always 0 with *--drain*.

*--drain*
	Drain a sick node, or set it to FAIL while it has jobs, and resume it once it
	is well. It does nothing if the policy is broken or the controller is silent.

*--settle*=_SECONDS_
	How long a node must be well before it is resumed. The default is 600.
	Without *--drain*, the status stays 1 for that long.

*--json*
	Print the result as *check* does, with the action taken.

## fleet [--json | --prometheus] [FILE...]

Reads snccl's lines in syslog. Ranks nodes and ports by the jobs that they hurt,
counts the steps that ran on all rails, on fewer and on TCP, and names the users
whose settings cost them rails. The status is 1 if a node is to blame. A _FILE_
of -, or none in a pipe, is standard input.

*--json*
	Print all rows, where a table shows 20.

*--prometheus*
	Print metrics for node_exporter's textfile collector.

## profiles [OPTION...] [NAME]

Lists the profiles that *--nccl-profile* takes, or shows what one sets.

*--config* _FILE_
	The policy file.

*--accepts* _NAMES_
	Print nothing, unless every node would refuse these profiles. The plugin
	asks this at submission.

*--json*
	Print the profiles with all their lines.

## lint [OPTION...] FILE...

Checks the NCCL settings in job scripts, nccl.conf files and policy files, and
shows each corrected line. It runs nothing from them. A _FILE_ of - is standard
input.

*--type* _TYPE_
	*script*, *nccl.conf* or *policy*. The default goes by name and content.

*--json*
	Print a list of remarks.

## why [OPTION...] [JOB[.STEP] [FILE...]]

Says why a job failed, hangs or was slow, from the record that its steps leave,
or from syslog in each _FILE_ (- is standard input). _JOB_ is as Slurm writes it,
such as 1234, 1234_7 or 1234+1. It defaults to the job that the command runs in,
or else the user's latest. A running job takes up to 6 s. The status is 1 if a
cause is named, and 2 for a job that is not known.

*--ras*
	Also ask a running job's NCCL which rank is behind. This takes a step, and
	declines before NCCL 2.29.2, which a query can crash.

*-M*, *--cluster* _NAME_
	Take the job of another cluster that shares the user's home.

*--json*
	Print all causes and steps as JSON.

## logs [--json] FILE...

Reads the output of a job that ran with NCCL_DEBUG=INFO. Shows what each host
used, which hosts differ, and the likely cause of each failure. The files are
read as one log, and jobs in it are told apart. A _FILE_ of -, or none in a pipe,
is standard input.

*--json*
	Print the same as JSON.

# EXIT STATUS

0 is fine, 1 means that problems were found, and 2 is bad usage or input.

# ENVIRONMENT

*SNCCL_CONFIG*
	The policy file, where *--config* is not given. The plugin ignores it.

# FILES

_SYSCONFDIR/slurm/snccl.conf_
	The site's policy. See *snccl.conf*(5).

_DATADIR/snccl/profiles/_
	The shipped profiles.

_DATADIR/snccl/examples/_
	Inventories of made-up clusters, to try *plan* on.

~/.local/state/snccl/
	The record, unless the policy puts it elsewhere. Removing it is harmless.

/run/snccl-health/
	What *health* has seen since the boot. Removing it is harmless.

_DOCDIR/_
	The manual, with the formats and the lists of codes.

# SEE ALSO

*spank_snccl*(8), *snccl.conf*(5), *srun*(1)
