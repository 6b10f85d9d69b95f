libsnccl_a_SOURCES += \
	lib/watch/fault.c lib/watch/fault.h \
	lib/watch/history.h \
	lib/watch/reading.c lib/watch/reading.h \
	lib/watch/watcher.h
