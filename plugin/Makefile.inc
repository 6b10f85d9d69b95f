# Linked as a program with -shared, which spares the build libtool. Slurm resolves spank_*().
slurmplugindir = $(libdir)/slurm
slurmplugin_PROGRAMS = spank_snccl.so
spank_snccl_so_SOURCES = \
	lib/slurm/handoff/arguments.c \
	lib/slurm/handoff/command.c \
	lib/slurm/handoff/exported.c \
	lib/slurm/handoff/lifeline.c \
	lib/slurm/handoff/listen.c \
	lib/util/pci_kind.c \
	plugin/caller.c \
	plugin/plugin.c plugin/plugin.h \
	plugin/result.c \
	plugin/script.c \
	plugin/spawn.c plugin/spawn.h \
	plugin/step.c \
	plugin/submit.c \
	plugin/task.c
spank_snccl_so_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CFLAGS)
spank_snccl_so_CFLAGS = $(WARNINGS) -std=c11 -fPIC
spank_snccl_so_LDFLAGS = -shared -Wl,--version-script=$(srcdir)/plugin/exports.map
spank_snccl_so_LDADD =
EXTRA_spank_snccl_so_DEPENDENCIES = plugin/exports.map
EXTRA_DIST += plugin/exports.map
