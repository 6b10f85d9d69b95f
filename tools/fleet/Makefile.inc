libprograms_a_SOURCES += \
	tools/fleet/causes.c \
	tools/fleet/count.c \
	tools/fleet/entry.c tools/fleet/entry.h \
	tools/fleet/fleet.c tools/fleet/fleet.h \
	tools/fleet/print.c \
	tools/fleet/span.c
