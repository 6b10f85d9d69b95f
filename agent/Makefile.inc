libprograms_a_SOURCES += \
	agent/agent.c agent/agent.h \
	agent/attend.c \
	agent/choose.c \
	agent/follow.c \
	agent/handshake.c \
	agent/inherit.c \
	agent/links.c \
	agent/need.c \
	agent/node.c \
	agent/observer.h \
	agent/ranks.c \
	agent/result.c \
	agent/result_file.c \
	agent/role.c agent/role.h \
	agent/script.c \
	agent/session.c \
	agent/setup.c agent/setup.h \
	agent/traffic.c \
	agent/trials.c agent/trials.h \
	agent/watcher.c agent/watcher.h
