spank_snccl_so_SOURCES += \
	plugin/arguments.c \
	plugin/cgroup.c \
	plugin/plugin.c plugin/plugin.h \
	plugin/result.c \
	plugin/spawn.c \
	plugin/step.c \
	plugin/submit.c \
	plugin/task.c
