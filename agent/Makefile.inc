libprograms_a_SOURCES += \
	agent/agent.c agent/agent.h \
	agent/attend.c agent/attend.h \
	agent/choose.c agent/choose.h \
	agent/follow.c agent/follow.h \
	agent/handshake.c \
	agent/inherit.c agent/inherit.h \
	agent/links.c \
	agent/need.c agent/need.h \
	agent/node.c agent/node.h \
	agent/observer.h \
	agent/outcome.h \
	agent/ranks.c \
	agent/result.c agent/result.h \
	agent/result_file.c agent/result_file.h \
	agent/role.c agent/role.h \
	agent/script.c agent/script.h \
	agent/session.c agent/session.h \
	agent/setup.c agent/setup.h \
	agent/task_view.c agent/task_view.h \
	agent/traffic.c \
	agent/trials.c agent/trials.h \
	agent/watcher.c agent/watcher.h
