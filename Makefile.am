# Each folder lists its own files in a Makefile.inc.

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) -I$(srcdir)/lib \
	$(VERBS_CFLAGS) $(LIBNL_CFLAGS) $(JANSSON_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2
AM_CFLAGS = $(WARNINGS) -std=c11 -pthread
LDADD = libprograms.a libsnccl.a $(VERBS_LIBS) $(LIBNL_LIBS) $(JANSSON_LIBS) $(DL_LIBS)

ARFLAGS = cr

bin_PROGRAMS = snccl
noinst_LIBRARIES = libsnccl.a libprograms.a
check_PROGRAMS = tests/unit/run
libsnccl_a_SOURCES =
libprograms_a_SOURCES =
snccl_SOURCES =
tests_unit_run_SOURCES =
EXTRA_PROGRAMS =
EXTRA_DIST =
BUILT_SOURCES = paths.h
CLEANFILES = paths.h

paths.h: Makefile
	$(AM_V_GEN)printf '#define %s "%s"\n' \
		SNCCL_PROGRAM '$(bindir)/snccl' \
		SNCCL_SLURM_BIN '$(SLURM_BIN)' \
		SNCCL_PROFILES '$(pkgdatadir)/profiles' \
		SNCCL_CONFIG '$(sysconfdir)/slurm/snccl.conf' > $@

include lib/util/Makefile.inc
include lib/model/Makefile.inc
include lib/nccl/Makefile.inc
include lib/policy/Makefile.inc
include lib/slurm/Makefile.inc
include lib/probe/Makefile.inc
include lib/decide/Makefile.inc
include lib/watch/Makefile.inc
include lib/proto/Makefile.inc
include lib/output/Makefile.inc
include agent/Makefile.inc
include coordinator/Makefile.inc
include tools/check/Makefile.inc
include tools/fleet/Makefile.inc
include tools/health/Makefile.inc
include tools/inventory/Makefile.inc
include tools/lint/Makefile.inc
include tools/logs/Makefile.inc
include tools/plan/Makefile.inc
include tools/survey/Makefile.inc
include tools/why/Makefile.inc
include cli/Makefile.inc
include plugin/Makefile.inc
include conf/Makefile.inc
include docs/Makefile.inc
include tests/unit/Makefile.inc
include tests/cluster/Makefile.inc
include tests/vm/Makefile.inc
include tests/peers/Makefile.inc
include tests/gpu/Makefile.inc
include tests/bench/Makefile.inc
include tests/fuzz/Makefile.inc
