libsnccl_a_SOURCES += \
	lib/watch/culprit.c \
	lib/watch/history.c lib/watch/history.h \
	lib/watch/laggards.c lib/watch/laggards.h \
	lib/watch/rank_groups.c lib/watch/rank_groups.h \
	lib/watch/standout.c \
	lib/watch/story.c lib/watch/story.h \
	lib/watch/track.c \
	lib/watch/traffic.c lib/watch/traffic.h \
	lib/watch/traffic_findings.c
