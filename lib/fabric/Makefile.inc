libsnccl_a_SOURCES += \
	lib/fabric/blame.c lib/fabric/blame.h \
	lib/fabric/handshake.h \
	lib/fabric/verbs.c lib/fabric/verbs.h
