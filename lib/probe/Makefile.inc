libsnccl_a_SOURCES += \
	lib/probe/counters.c \
	lib/probe/dcb.c \
	lib/probe/full_size.c \
	lib/probe/gpu.c \
	lib/probe/library.c \
	lib/probe/link_reading.c \
	lib/probe/netdev.c \
	lib/probe/netlink.c lib/probe/netlink.h \
	lib/probe/network.c lib/probe/network.h \
	lib/probe/other_steps.c \
	lib/probe/port.c \
	lib/probe/probe.c lib/probe/probe.h \
	lib/probe/process.c lib/probe/process.h \
	lib/probe/rdma.c lib/probe/rdma.h \
	lib/probe/route.c \
	lib/probe/software.c lib/probe/software.h \
	lib/probe/sysfs.c lib/probe/sysfs.h \
	lib/probe/user_settings.c \
	lib/probe/verbs.c lib/probe/verbs.h
