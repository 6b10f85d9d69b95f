libsnccl_a_SOURCES += \
	lib/report/judge.c \
	lib/report/print.c \
	lib/report/report.h \
	lib/report/sheet.c lib/report/sheet.h \
	lib/report/sheet_wire.c
