EXTRA_PROGRAMS += tests/bench/crowd tests/bench/ending tests/bench/week
tests_bench_crowd_SOURCES = \
	tests/bench/crowd.c tests/bench/crowd.h \
	tests/bench/crowd_agree.c \
	tests/bench/crowd_dial.c
tests_bench_ending_SOURCES = tests/bench/ending.c
tests_bench_week_SOURCES = tests/bench/week.c
CLEANFILES += tests/bench/crowd tests/bench/ending tests/bench/week
EXTRA_DIST += tests/bench/run tests/bench/with-rig $(srcdir)/tests/bench/*.py \
	tests/soak/run $(srcdir)/tests/soak/*.py

.PHONY: bench
bench:
	+$(srcdir)/tests/bench/run $(BENCH)
