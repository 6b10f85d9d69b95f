libprograms_a_SOURCES += \
	tools/plan/format.c tools/plan/format.h \
	tools/plan/json.c \
	tools/plan/plan.c tools/plan/plan.h \
	tools/plan/replay.c tools/plan/replay.h \
	tools/plan/script.c \
	tools/plan/table.c
