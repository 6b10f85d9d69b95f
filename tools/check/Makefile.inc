libprograms_a_SOURCES += \
	tools/check/check.h \
	tools/check/host/checks.c tools/check/host/checks.h \
	tools/check/host/pcie.c \
	tools/check/host/rails.c \
	tools/check/host/software.c \
	tools/check/json.c \
	tools/check/judge_hosts.c \
	tools/check/judge_traffic.c \
	tools/check/layer.c \
	tools/check/local.c \
	tools/check/nccl_tests.c \
	tools/check/path.c tools/check/path.h \
	tools/check/preflight.c \
	tools/check/print.c \
	tools/check/protocol.c \
	tools/check/rails.c \
	tools/check/rdma.c \
	tools/check/rounds.c \
	tools/check/srun.c \
	tools/check/summary.c \
	tools/check/talk.c tools/check/talk.h \
	tools/check/task.c \
	tools/check/tcp.c \
	tools/check/usage.c
