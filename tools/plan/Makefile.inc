libprograms_a_SOURCES += \
	tools/plan/format.c \
	tools/plan/plan.c tools/plan/plan.h
