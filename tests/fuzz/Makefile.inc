# It needs clang and flags of its own, so tests/fuzz/run builds it apart, in build/fuzz.
EXTRA_PROGRAMS += tests/fuzz/fuzz
tests_fuzz_fuzz_SOURCES = \
	tests/fuzz/check.c \
	tests/fuzz/fleet.c \
	tests/fuzz/main.c tests/fuzz/fuzz.h \
	tests/fuzz/site.c \
	tests/fuzz/step.c \
	tests/fuzz/tools.c \
	tests/fuzz/why.c
tests_fuzz_fuzz_CPPFLAGS = $(AM_CPPFLAGS) -DTOP_SOURCE_FOLDER='"$(abs_srcdir)"'
tests_fuzz_fuzz_LDFLAGS = -fsanitize=fuzzer
CLEANFILES += tests/fuzz/fuzz
EXTRA_DIST += tests/fuzz/run tests/fuzz/limits \
	tests/fuzz/sanitized-cluster tests/fuzz/faulty.c tests/fuzz/test_reports.py
