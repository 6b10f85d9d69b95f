libsnccl_a_SOURCES += \
	lib/output/logged_faults.c \
	lib/output/record.c lib/output/record.h \
	lib/output/sink.c lib/output/sink.h \
	lib/output/step_json.c lib/output/step_json.h \
	lib/output/syslog_line.c \
	lib/output/tell.c lib/output/tell.h \
	lib/output/traffic_table.c \
	lib/output/user_lines.c
