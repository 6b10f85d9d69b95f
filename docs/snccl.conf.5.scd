snccl.conf(5)

# NAME

snccl.conf - a site's policy for NCCL's network settings

# SYNOPSIS

_SYSCONFDIR_/slurm/snccl.conf++
_SYSCONFDIR_/slurm/snccl.conf.d/\*.conf

# DESCRIPTION

Each node reads these files for each job step. They may be absent. The files in
the folder are read after the main one, in the byte order of their names. Slurm
does not hand them out, so copy them to every node and submit host, or name one on
a shared file system with *config=* in plugstack.conf.

```
[site]
dscp = 26                  # NCCL_IB_TC = 104
NCCL_DEBUG = WARN          # the user may change it
pin NCCL_IB_TIMEOUT = 22   # the user may not

[nodes old-racks]
match = gpu[001-064]
interfaces = bond0, 10.1.0.0/16
```

# SYNTAX

A line is a section header, or:

	\[*pin*] [*prepend*] _NAME_ *=* _VALUE_

_NAME_ is one of the KEYS, in any case, or else a variable, which must have a
capital letter. Variables that start with SLURM\_ or SNCCL\_ are refused.

A comment starts at a # or ; that begins the line or follows a space, outside
quotes. Quotes around a whole value are dropped. There are no escapes and no
continued lines, and nothing is expanded but FACTS.

_NAME_=_VALUE_ with no spaces around the sign and no quotes is taken for a
shell's line: one ; at its end is dropped, and a second command or assignment is
an error.

Indentation, a leading *export*, CRLF or CR line ends and a byte-order mark make
no difference. The non-breaking spaces and curly quotes of web pages count as
plain ones. The encoding is UTF-8.

*pin*
	Beats the user's own value, and the profiles that the user names. It is a
	guard rail: a program can still change its own environment. A pinned key
	steers only detection, which the user's NCCL_IB_HCA or NCCL_SOCKET_IFNAME
	outranks; *ignore-user* drops those.

*prepend*
	Puts folders before the variable's value, with colons between. A folder
	with a wildcard stands for those that match it on the node, if any.

# SECTIONS

*[site]*
	Applies to every step.

*[partition* _NAME_*]*
	Applies to that partition's jobs. It may be a list, and hold wildcards.

*[nodes* _LABEL_*]*
	Applies on the nodes that its *match* names.

*[profile* _NAME_*]*
	Applies when it is a default, or the user names it with *--nccl-profile*.
	It replaces a shipped profile of that name, also for the shipped ones that
	extend it. A second section of the same name adds to it. Names have up to
	64 letters, digits, dots, dashes and underscores, and match in any case.

# KEYS

Any key fits any section, unless stated. A _LIST_ has commas or spaces between
its items, and its key may be repeated. A pattern has \*, ? and [0-3], as in the
shell, and must match the whole name.

## Sections and profiles

*match* = _LIST_
	Slurm host lists. Only in *[nodes]*, which needs it.

*extends* = _LIST_
	Profiles whose lines come before this one's. Only in *[profile]*. Its own
	name stands for the shipped profile that it replaces.

*needs-network* = _LIST_
	Options that the step's *--network* must have, or this profile's own lines
	are left out and the user is told. Only in *[profile]*.

*description* = _TEXT_
	For *snccl profiles*.

*profile* = _LIST_
	The default profiles, in place of plugstack.conf's *default=*. With *none*,
	only users who name a profile get more than the pins. Not in *[profile]*.

*allow-profiles* = _LIST_
	Patterns of the profiles that users may name. *none* is always allowed.

*mode* = *on* | *observe* | *off*
	*observe* only logs what would be set. No section can raise the *mode=* of
	plugstack.conf.

## Features

*handshake* = *on* | *off*
	Whether each rail must carry an RDMA write at launch. The default is *on*.

*job-agreement* = *auto* | *always* | *off*
	Whether a job's nodes agree before its script starts, which takes step 0.
	*auto*, the default, does so for a script that shows the need. *on* is *auto*.

*watch* = *on* | *off*
	Whether links and ranks are watched. The default is *on*.

*record* = *on* | *off* | _FOLDER_
	Where steps leave their record for *snccl why*. *on*, the default, is
	~/.local/state/snccl. A folder starts with ~/, or with / for all users; make
	that one root's, with mode 1777. Nothing is recorded while observing.

*on-fault* = *warn* | *requeue*
	The default for *--nccl-on-fault*.

*report* = *on* | *off*
	Whether every step acts as with *--nccl-report*. The default is *off*.

*export-prefix* = _LIST_
	Each of snccl's variables is also exported with these prefixes.

## The network

*fabric* = *auto* | *ib* | *roce* | *tcp* | *external*
	With *ib* or *roce*, a step of several nodes fails if one lacks that
	fabric. *tcp* sets NCCL_IB_DISABLE=1 and NCCL_NET=Socket. With *external*
	a net plugin owns the data path, and only interfaces are chosen.

*dscp* = 0 to 63
	Stands for NCCL_IB_TC, at four times the value.

*hcas*, *exclude-hcas* = _LIST_
	The only RDMA devices to use, and those never to use, such as mlx5_0 or
	mlx5_0:1. A port that *hcas* names exactly is a rail, if it has the step's
	link layer. Among those that a pattern admits, snccl still chooses. A name
	that a node lacks is passed over, so one list may serve several models.

*interfaces*, *exclude-interfaces* = _LIST_
	Patterns or networks of the only interfaces to use, best first, and of
	those never to use.

*rdma-network* = _NETWORK_
	The network whose addresses RoCE uses, such as 10.2.0.0/16.

*roce-version* = *1* | *2*
	The version of the GIDs to use.

*pkey* = _KEY_
	An InfiniBand partition key, such as 0x8012. Each node gets its own index
	for it.

*min-rate* = 0 to 6400
	Ports slower than this many Gb/s are out.

*min-rails*, *expect-rails* = 0 to 32
	With fewer rails a node, a step of several nodes fails, or only warns. The
	warning names what *hcas* lists and the node lacks. Either way, the node is
	sick for *snccl health*.

*rails* = *auto* | *isolated* | *connected*
	Whether one rail can reach another.

*net-plugin* = _LIST_
	Values for NCCL_NET_PLUGIN: suffixes or library file names. The first that
	every node has along its LD_LIBRARY_PATH is set.

## Users

*ignore-user* = _LIST_
	Patterns of the variables whose values from the user are dropped.

*fail*, *quiet* = _LIST_
	Codes of the findings that fail the step, and of those that are not
	printed. *fail* beats *quiet*.

# FACTS

A variable's value may hold these. If one has no value, the variable is left
out. ${rank}, ${local_rank} and ${local_gpu} must be the whole value.

[[ ${ifname}, ${ifnames}, ${address}
:[ The chosen interface, all of them, and this node's address. A one-node job has
   no names, and the address 127.0.0.1
|  ${subnet}
:  The chosen network, as 10.1.0.0/24, if one IPv4 subnet holds all nodes
|  ${hcas}
:  The chosen ports, as mlx5_0:1,mlx5_3:1
|  ${gid_index}, ${pkey}
:  The agreed GID's index; the partition, as 0x31, if snccl selects one
|  ${tc}, ${sl}
:  The final NCCL_IB_TC and NCCL_IB_SL
|  ${master_addr}, ${master_port}
:  The address of rank 0's node, and a free port there
|  ${is_master}
:  1 on that node, and no value elsewhere
|  ${job}, ${step}
:  Slurm's numbers
|  ${node}, ${node_rank}, ${nodes}
:  This node's name and place, and the number of nodes
|  ${rank}, ${ranks}
:  The task's number, and the number of tasks
|  ${local_rank}, ${local_ranks}
:  The same on this node
|  ${gpus}
:  The step's GPUs on this node
|  ${local_gpu}
:  The task's local rank, modulo the number of GPUs that it sees

# WHO WINS

Weakest first. Within one rank, the later line wins.

. A container image's variables
. Detection
. /etc/nccl.conf
. The default profiles
. *[site]*, *[partition]*, *[nodes]*
. The profiles that the user named
. The user's nccl.conf, then the user's environment
. Pins: a profile's, then those of *[site]*, *[partition]*, *[nodes]*

Keys follow the same order, with these rules:

- *exclude-hcas*, *exclude-interfaces*, *ignore-user*, *fail* and *quiet* add up
  over all sections that apply, and none can take an item back. Pinning one
  keeps named profiles from adding to it.
- Any other list comes whole from the strongest section, and from the last file
  that gives it there. An empty *hcas*, *interfaces* or *net-plugin* lifts a
  weaker one.
- *mode* and *allow-profiles* are settled before the user's choice. In a
  profile, they count only if it is a default.
- A profile that sets *fabric*, itself or by *extends*, replaces the earlier one
  that does, with all its lines but its pins. Add-ons stay. If a pin holds
  another fabric, the default stays too.
- A default's pin beats a named profile's pin, unless that profile replaced it.
- *none* leaves only *mode* and the pins. To keep *ignore-user*, pin it.
- A job on one node skips a default whose fabric is *external*. A step on one
  node gets no profile's unpinned NCCL_NET that names such a plugin.
- A launcher's daemons, such as mpirun's, follow what the script set and all ranks
  must share, even against a pin or *ignore-user*.

NCCL_IB_HCA and NCCL_SOCKET_IFNAME in /etc/nccl.conf narrow the candidates, and
detection goes on within them.

# ERRORS

An error names the file, the line, the cause and the likely intent. The line is
left out, as are the lines under a broken header, and the others apply. Steps
then start with the policy's values but no detected ones, or fail under
*strict*. *snccl lint* finds the same errors, and warns of doubtful lines.

A variable that snccl does not know is accepted, as plugins read many. A near
miss of one of NCCL's, or a value that NCCL would misread, is an error.

# LIMITS

A line holds 4,096 bytes. The files together hold 2 MiB, 20,000 lines and 4,096
sections, and the folder 256 files. *extends* goes 32 deep, and a list of
profiles has 64 names. Reading stops after 100 errors.

# SEE ALSO

*snccl*(1), *spank_snccl*(8)
