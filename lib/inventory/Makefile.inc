libsnccl_a_SOURCES += \
	lib/inventory/decode.c \
	lib/inventory/describe.c lib/inventory/describe.h \
	lib/inventory/fields.c lib/inventory/fields.h \
	lib/inventory/saved.c lib/inventory/saved.h \
	lib/inventory/write.c
