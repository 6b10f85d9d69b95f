libprograms_a_SOURCES += \
	tools/logs/compare.c \
	tools/logs/explanation.c \
	tools/logs/host.c \
	tools/logs/job.h \
	tools/logs/jobs.c \
	tools/logs/line.c \
	tools/logs/logs.h \
	tools/logs/match.c \
	tools/logs/message.c \
	tools/logs/names.c \
	tools/logs/own.c \
	tools/logs/process.h \
	tools/logs/ranks.c \
	tools/logs/report.c \
	tools/logs/signature.c \
	tools/logs/symptoms.c \
	tools/logs/tcp.c \
	tools/logs/used.c
