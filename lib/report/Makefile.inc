libsnccl_a_SOURCES += \
	lib/report/judge.c \
	lib/report/print.c \
	lib/report/report.h \
	lib/report/traffic_report.c lib/report/traffic_report.h
