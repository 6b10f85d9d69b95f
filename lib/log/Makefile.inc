libsnccl_a_SOURCES += \
	lib/log/logged_faults.c lib/log/logged_faults.h \
	lib/log/step_log.c lib/log/step_log.h \
	lib/log/syslog_line.c lib/log/syslog_line.h
