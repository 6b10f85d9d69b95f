libsnccl_a_SOURCES += \
	lib/output/fault_teller.c lib/output/fault_teller.h \
	lib/output/logged_faults.c lib/output/logged_faults.h \
	lib/output/syslog_line.c lib/output/syslog_line.h \
	lib/output/tell.c lib/output/tell.h \
	lib/output/traffic_table.c lib/output/traffic_table.h
