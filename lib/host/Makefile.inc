libsnccl_a_SOURCES += \
	lib/host/checks.c lib/host/checks.h \
	lib/host/pcie.c \
	lib/host/rails.c \
	lib/host/rules.h \
	lib/host/software.c
