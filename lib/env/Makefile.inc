libsnccl_a_SOURCES += \
	lib/env/detected.c \
	lib/env/node.c lib/env/node.h \
	lib/env/plan.c lib/env/plan.h \
	lib/env/replay.c lib/env/replay.h \
	lib/env/review.c \
	lib/env/review_filters.c \
	lib/env/review_rails.c \
	lib/env/review_step.c \
	lib/env/usage.c lib/env/usage.h \
	lib/env/winner.c lib/env/winner.h
