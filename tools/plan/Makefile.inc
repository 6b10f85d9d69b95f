libprograms_a_SOURCES += \
	tools/plan/document.c \
	tools/plan/format.c tools/plan/format.h \
	tools/plan/json.c \
	tools/plan/plan.c tools/plan/plan.h \
	tools/plan/replay.c \
	tools/plan/script.c
