libsnccl_a_SOURCES += \
	lib/policy/claim.c \
	lib/policy/document.c \
	lib/policy/key.c \
	lib/policy/line.c \
	lib/policy/profile.c \
	lib/policy/resolve.c \
	lib/policy/review.c \
	lib/policy/rule.c \
	lib/policy/section.h \
	lib/policy/site.c lib/policy/site.h
