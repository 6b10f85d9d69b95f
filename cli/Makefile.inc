snccl_SOURCES += \
	cli/agent.c \
	cli/check.c \
	cli/cli.c cli/cli.h \
	cli/coordinator.c \
	cli/env.c \
	cli/fleet.c \
	cli/health.c \
	cli/lint.c \
	cli/logs.c \
	cli/main.c \
	cli/plan.c \
	cli/profiles.c \
	cli/show.c \
	cli/survey.c \
	cli/why.c
