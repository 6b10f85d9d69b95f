libprograms_a_SOURCES += \
	tools/fleet/causes.c tools/fleet/causes.h \
	tools/fleet/entry.c tools/fleet/entry.h \
	tools/fleet/fleet.c tools/fleet/fleet.h \
	tools/fleet/print.c \
	tools/fleet/prometheus.c \
	tools/fleet/span.c tools/fleet/span.h \
	tools/fleet/timestamp.c tools/fleet/timestamp.h
