libsnccl_a_SOURCES += \
	lib/log/fault_teller.c lib/log/fault_teller.h \
	lib/log/logged_faults.c lib/log/logged_faults.h \
	lib/log/syslog_line.c lib/log/syslog_line.h \
	lib/log/tell.c lib/log/tell.h
