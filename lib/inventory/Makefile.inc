libsnccl_a_SOURCES += \
	lib/inventory/decode.c lib/inventory/decode.h \
	lib/inventory/saved.c lib/inventory/saved.h \
	lib/inventory/words.h \
	lib/inventory/write.c
