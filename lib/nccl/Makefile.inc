libsnccl_a_SOURCES += \
	lib/nccl/conf.c \
	lib/nccl/filter.c lib/nccl/filter.h \
	lib/nccl/net.c \
	lib/nccl/node.h \
	lib/nccl/usage.c lib/nccl/usage.h \
	lib/nccl/variable.c lib/nccl/variable.h \
	lib/nccl/variable_table.c \
	lib/nccl/variable_trap.c \
	lib/nccl/variable_value.c \
	lib/nccl/winner.c
