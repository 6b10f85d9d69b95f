libprograms_a_SOURCES += \
	tools/health/drain.c \
	tools/health/health.h \
	tools/health/history.c \
	tools/health/links.c \
	tools/health/slurm.c
