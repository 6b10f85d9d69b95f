libsnccl_a_SOURCES += \
	lib/agent/agent.c lib/agent/agent.h \
	lib/agent/decide.c \
	lib/agent/handshake.c lib/agent/handshake.h \
	lib/agent/inherit.c lib/agent/inherit.h \
	lib/agent/job_agreement.c \
	lib/agent/report.c \
	lib/agent/result.c lib/agent/result.h \
	lib/agent/running.c \
	lib/agent/script_ports.c \
	lib/agent/session.c lib/agent/session.h \
	lib/agent/software.c lib/agent/software.h \
	lib/agent/tasks.c \
	lib/agent/trials.c lib/agent/trials.h \
	lib/agent/user_settings.c lib/agent/user_settings.h
