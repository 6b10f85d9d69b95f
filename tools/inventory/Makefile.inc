libprograms_a_SOURCES += \
	tools/inventory/describe.c \
	tools/inventory/format.c \
	tools/inventory/inventory.h \
	tools/inventory/routing.c \
	tools/inventory/routing_dump.c \
	tools/inventory/saved.c
