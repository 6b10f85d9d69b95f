libsnccl_a_SOURCES += \
	lib/coordinator/coordinator.c lib/coordinator/coordinator.h \
	lib/coordinator/launch.c \
	lib/coordinator/peers.c \
	lib/coordinator/report.c \
	lib/coordinator/running.c \
	lib/coordinator/server.c lib/coordinator/server.h \
	lib/coordinator/share.c lib/coordinator/share.h \
	lib/coordinator/unreachable.c \
	lib/coordinator/verdict.c
