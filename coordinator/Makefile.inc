libprograms_a_SOURCES += \
	coordinator/coordinator.c coordinator/coordinator.h \
	coordinator/hearing.c \
	coordinator/launch.c \
	coordinator/move.c \
	coordinator/running.c \
	coordinator/server.c \
	coordinator/share.c \
	coordinator/unreachable.c \
	coordinator/verdict.c
