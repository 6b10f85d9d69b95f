libsnccl_a_SOURCES += \
	lib/util/address.c lib/util/address.h \
	lib/util/child.c lib/util/child.h \
	lib/util/clock.h \
	lib/util/environment.h \
	lib/util/file.c lib/util/file.h \
	lib/util/hash.h \
	lib/util/hostlist.c lib/util/hostlist.h \
	lib/util/index.c lib/util/index.h \
	lib/util/json_value.c lib/util/json_value.h \
	lib/util/lines.c lib/util/lines.h \
	lib/util/mem.c lib/util/mem.h \
	lib/util/node_counter.c lib/util/node_counter.h \
	lib/util/pci_kind.c lib/util/pci_kind.h \
	lib/util/shell.c lib/util/shell.h \
	lib/util/table.c lib/util/table.h \
	lib/util/text.c lib/util/text.h \
	lib/util/timed_call.c lib/util/timed_call.h \
	lib/util/user.c lib/util/user.h \
	lib/util/vec.c lib/util/vec.h
