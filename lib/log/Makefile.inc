libsnccl_a_SOURCES += \
	lib/log/step_log.c lib/log/step_log.h \
	lib/log/syslog_line.h
