libsnccl_a_SOURCES += \
	lib/coordinator/collector.c lib/coordinator/collector.h \
	lib/coordinator/coordinator.c lib/coordinator/coordinator.h \
	lib/coordinator/peers.c \
	lib/coordinator/server.c lib/coordinator/server.h \
	lib/coordinator/share.c lib/coordinator/share.h \
	lib/coordinator/verdict.c
