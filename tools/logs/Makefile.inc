libtools_a_SOURCES += \
	tools/logs/diagnose.c \
	tools/logs/explanation.c \
	tools/logs/host.h \
	tools/logs/line.c \
	tools/logs/logs.h \
	tools/logs/match.c \
	tools/logs/read.c \
	tools/logs/signature.c \
	tools/logs/summary.c \
	tools/logs/used.c
