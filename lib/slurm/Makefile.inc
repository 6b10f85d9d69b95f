libsnccl_a_SOURCES += \
	lib/slurm/handoff/arguments.c \
	lib/slurm/handoff/command.c \
	lib/slurm/handoff/exported.c \
	lib/slurm/handoff/handoff.h \
	lib/slurm/handoff/lifeline.c \
	lib/slurm/handoff/listen.c \
	lib/slurm/plugstack.c lib/slurm/plugstack.h \
	lib/slurm/requeue.c lib/slurm/requeue.h \
	lib/slurm/step.c lib/slurm/step.h \
	lib/slurm/whole_job.c lib/slurm/whole_job.h
