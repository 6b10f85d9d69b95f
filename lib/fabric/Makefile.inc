libsnccl_a_SOURCES += \
	lib/fabric/blame.c lib/fabric/blame.h \
	lib/fabric/full_size.c lib/fabric/full_size.h \
	lib/fabric/handshake.c lib/fabric/handshake.h \
	lib/fabric/pairing.c \
	lib/fabric/port_groups.c \
	lib/fabric/port_tests.h \
	lib/fabric/proof.c \
	lib/fabric/verbs.c lib/fabric/verbs.h
