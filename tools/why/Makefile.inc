libprograms_a_SOURCES += \
	tools/why/print.c \
	tools/why/ras.c \
	tools/why/ras_node.c \
	tools/why/ras_report.c \
	tools/why/read.c \
	tools/why/verdict.c \
	tools/why/why.h
