libsnccl_a_SOURCES += \
	lib/format/format.c lib/format/format.h \
	lib/format/json.c \
	lib/format/json_value.c lib/format/json_value.h \
	lib/format/script.c \
	lib/format/table.c
