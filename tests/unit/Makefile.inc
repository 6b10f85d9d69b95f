TESTS = tests/unit/run
include tests/unit/sources.inc
EXTRA_DIST += tests/fixtures
tests_unit_run_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS) -DTOP_SOURCE_FOLDER='"$(abs_srcdir)"'
tests_unit_run_LDADD = $(LDADD) $(CHECK_LIBS)
