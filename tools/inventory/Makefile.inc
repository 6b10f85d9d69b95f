libprograms_a_SOURCES += \
	tools/inventory/decode.c \
	tools/inventory/describe.c tools/inventory/describe.h \
	tools/inventory/fields.c tools/inventory/fields.h \
	tools/inventory/routing.c tools/inventory/routing.h \
	tools/inventory/routing_dump.c \
	tools/inventory/saved.c tools/inventory/saved.h \
	tools/inventory/write.c
