libsnccl_a_SOURCES += \
	lib/finding/codes.c lib/finding/codes.h \
	lib/finding/codes/all.def \
	lib/finding/codes/check.def \
	lib/finding/codes/choice.def \
	lib/finding/codes/job.def \
	lib/finding/codes/lint.def \
	lib/finding/codes/logs.def \
	lib/finding/codes/settings.def \
	lib/finding/codes/step.def \
	lib/finding/codes/watch.def \
	lib/finding/finding.c lib/finding/finding.h \
	lib/finding/message.c \
	lib/finding/minority.c lib/finding/minority.h \
	lib/finding/told.c lib/finding/told.h
