libsnccl_a_SOURCES += \
	lib/model/choice.c lib/model/choice.h \
	lib/model/codes/all.def \
	lib/model/codes/check.def \
	lib/model/codes/choice.def \
	lib/model/codes/job.def \
	lib/model/codes/lint.def \
	lib/model/codes/logs.def \
	lib/model/codes/ranks.def \
	lib/model/codes/settings.def \
	lib/model/codes/step.def \
	lib/model/codes/watch.def \
	lib/model/counters.h \
	lib/model/event.h \
	lib/model/evidence.h \
	lib/model/finding.c lib/model/finding.h \
	lib/model/handshake.h \
	lib/model/inventory.c lib/model/inventory.h \
	lib/model/message.c \
	lib/model/offer.h \
	lib/model/pci.c \
	lib/model/policy.h \
	lib/model/question.h \
	lib/model/rank.h \
	lib/model/reading.c lib/model/reading.h \
	lib/model/review.h \
	lib/model/setting.c lib/model/setting.h \
	lib/model/told.c lib/model/told.h \
	lib/model/traffic.h
