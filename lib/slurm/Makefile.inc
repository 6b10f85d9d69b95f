libsnccl_a_SOURCES += \
	lib/slurm/job.c lib/slurm/job.h
