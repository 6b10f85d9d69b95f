libprograms_a_SOURCES += \
	tools/survey/foretell.c \
	tools/survey/judge.c \
	tools/survey/live.c \
	tools/survey/models.c \
	tools/survey/policy.c \
	tools/survey/print.c \
	tools/survey/survey.h
