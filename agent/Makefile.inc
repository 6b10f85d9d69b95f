libprograms_a_SOURCES += \
	agent/agent.c agent/agent.h \
	agent/decide.c \
	agent/handshake.c agent/handshake.h \
	agent/inherit.c agent/inherit.h \
	agent/job_agreement.c \
	agent/report.c \
	agent/result.c agent/result.h \
	agent/running.c \
	agent/script_ports.c \
	agent/session.c agent/session.h \
	agent/tasks.c \
	agent/trials.c agent/trials.h \
	agent/watcher.c agent/watcher.h
