handoff_sources = \
	lib/handoff/handoff.h \
	lib/handoff/lifeline.c lib/handoff/lifeline.h \
	lib/handoff/listen.c lib/handoff/listen.h \
	lib/handoff/record.c lib/handoff/record.h
libsnccl_a_SOURCES += $(handoff_sources)
