libsnccl_a_SOURCES += \
	lib/proto/agreement.c \
	lib/proto/codec.c lib/proto/codec.h \
	lib/proto/handover.c lib/proto/handover.h \
	lib/proto/hello.c lib/proto/hello.h \
	lib/proto/link.c lib/proto/link.h \
	lib/proto/observation.c \
	lib/proto/packet.c lib/proto/packet.h \
	lib/proto/roster.c lib/proto/roster.h \
	lib/proto/siblings.c lib/proto/siblings.h
