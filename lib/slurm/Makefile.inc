libsnccl_a_SOURCES += \
	lib/slurm/child.c lib/slurm/child.h \
	lib/slurm/job.c lib/slurm/job.h \
	lib/slurm/plugstack.c lib/slurm/plugstack.h
