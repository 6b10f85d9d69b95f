spank_snccl_so_SOURCES += \
	plugin/arguments.c plugin/arguments.h \
	plugin/caller.c \
	plugin/cgroup.c \
	plugin/gpus.c \
	plugin/plugin.c plugin/plugin.h \
	plugin/result.c \
	plugin/script.c \
	plugin/spawn.c plugin/spawn.h \
	plugin/step.c \
	plugin/submit.c plugin/submit.h \
	plugin/task.c \
	plugin/watch.c plugin/watch.h
