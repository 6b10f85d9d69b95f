libsnccl_a_SOURCES += \
	lib/proto/agreement.c \
	lib/proto/codec.c lib/proto/codec.h \
	lib/proto/findings.c \
	lib/proto/handover.c lib/proto/handover.h \
	lib/proto/handshake.c \
	lib/proto/hello.c lib/proto/hello.h \
	lib/proto/job_agreement.c lib/proto/job_agreement.h \
	lib/proto/link.c lib/proto/link.h \
	lib/proto/link_report.c \
	lib/proto/observation.c lib/proto/observation.h \
	lib/proto/packet.c lib/proto/packet.h \
	lib/proto/ranks.c \
	lib/proto/roster.c lib/proto/roster.h \
	lib/proto/siblings.c lib/proto/siblings.h \
	lib/proto/structs.h \
	lib/proto/traffic_report.c
