libsnccl_a_SOURCES += \
	lib/model/choice.c lib/model/choice.h \
	lib/model/contribution.h \
	lib/model/evidence.h \
	lib/model/fact.c lib/model/fact.h \
	lib/model/handshake.h \
	lib/model/inventory.c lib/model/inventory.h \
	lib/model/offer.h \
	lib/model/pci.c lib/model/pci.h \
	lib/model/policy.h \
	lib/model/question.h \
	lib/model/review.h \
	lib/model/role.h \
	lib/model/routing.c lib/model/routing.h \
	lib/model/setting.c lib/model/setting.h \
	lib/model/step_options.h
