libsnccl_a_SOURCES += \
	lib/slurm/handoff/arguments.c lib/slurm/handoff/arguments.h \
	lib/slurm/handoff/command.c lib/slurm/handoff/command.h \
	lib/slurm/handoff/exported.c lib/slurm/handoff/exported.h \
	lib/slurm/handoff/handoff.h \
	lib/slurm/handoff/lifeline.c lib/slurm/handoff/lifeline.h \
	lib/slurm/handoff/listen.c lib/slurm/handoff/listen.h \
	lib/slurm/plugstack.c lib/slurm/plugstack.h \
	lib/slurm/requeue.c lib/slurm/requeue.h \
	lib/slurm/step.c lib/slurm/step.h \
	lib/slurm/whole_job.c lib/slurm/whole_job.h
