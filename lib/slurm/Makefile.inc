libsnccl_a_SOURCES += \
	lib/slurm/child.c lib/slurm/child.h \
	lib/slurm/job.c lib/slurm/job.h \
	lib/slurm/plugstack.c lib/slurm/plugstack.h \
	lib/slurm/whole_job.c lib/slurm/whole_job.h
