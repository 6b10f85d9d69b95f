# Linked as a program with -shared, which spares the build libtool. Slurm resolves spank_*().
slurmplugindir = $(libdir)/slurm
slurmplugin_PROGRAMS = spank_snccl.so
spank_snccl_so_SOURCES = $(handoff_sources)
include plugin/sources.inc
spank_snccl_so_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CFLAGS)
spank_snccl_so_CFLAGS = $(WARNINGS) -std=c11 -fPIC
spank_snccl_so_LDFLAGS = -shared -Wl,--version-script=$(srcdir)/plugin/exports.map
spank_snccl_so_LDADD =
EXTRA_spank_snccl_so_DEPENDENCIES = plugin/exports.map
EXTRA_DIST += plugin/exports.map
