libsnccl_a_SOURCES += \
	lib/agree/agreement.c lib/agree/agreement.h \
	lib/agree/census.c lib/agree/census.h \
	lib/agree/compare.c lib/agree/compare.h \
	lib/agree/minority.c lib/agree/minority.h \
	lib/agree/network_match.c \
	lib/agree/network_rank.c \
	lib/agree/network_report.c \
	lib/agree/networks.h \
	lib/agree/offer.c lib/agree/offer.h \
	lib/agree/offer_interfaces.c \
	lib/agree/offer_ports.c \
	lib/agree/rail_differences.c \
	lib/agree/rail_even.c \
	lib/agree/rail_gids.c \
	lib/agree/rail_given.c \
	lib/agree/rail_kind.c \
	lib/agree/rail_match.c \
	lib/agree/rail_report.c \
	lib/agree/rail_routes.c \
	lib/agree/rails.c lib/agree/rails.h
tests_unit_run_SOURCES += \
	tests/unit/agreement_properties.c \
	tests/unit/cluster.c tests/unit/cluster.h \
	tests/unit/cluster_launch.c \
	tests/unit/interfaces.c \
	tests/unit/rails.c \
	tests/unit/rails_given.c \
	tests/unit/rails_roce.c
