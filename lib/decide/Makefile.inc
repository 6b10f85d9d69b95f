libsnccl_a_SOURCES += \
	lib/decide/agreement.c lib/decide/agreement.h \
	lib/decide/compare.c lib/decide/compare.h \
	lib/decide/net_plugin.c lib/decide/net_plugin.h \
	lib/decide/network/match.c \
	lib/decide/network/networks.h \
	lib/decide/network/rank.c \
	lib/decide/network/report.c \
	lib/decide/offer.c lib/decide/offer.h \
	lib/decide/offer_interfaces.c \
	lib/decide/offer_ports.c \
	lib/decide/portable.c lib/decide/portable.h \
	lib/decide/rails/rail_differences.c \
	lib/decide/rails/rail_even.c \
	lib/decide/rails/rail_gids.c \
	lib/decide/rails/rail_given.c \
	lib/decide/rails/rail_kind.c \
	lib/decide/rails/rail_match.c \
	lib/decide/rails/rail_report.c \
	lib/decide/rails/rail_routes.c \
	lib/decide/rails/rails.c lib/decide/rails/rails.h
