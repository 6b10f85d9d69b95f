libsnccl_a_SOURCES += \
	lib/watch/fault.h \
	lib/watch/history.c lib/watch/history.h \
	lib/watch/reading.c lib/watch/reading.h \
	lib/watch/track.c lib/watch/track.h \
	lib/watch/watcher.c lib/watch/watcher.h
