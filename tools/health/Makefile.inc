libprograms_a_SOURCES += \
	tools/health/drain.c tools/health/drain.h \
	tools/health/history.c tools/health/history.h \
	tools/health/links.c \
	tools/health/slurm.c
