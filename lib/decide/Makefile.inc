libsnccl_a_SOURCES += \
	lib/decide/agreement.c lib/decide/agreement.h \
	lib/decide/compare.c lib/decide/compare.h \
	lib/decide/network/match.c \
	lib/decide/network/networks.h \
	lib/decide/network/rank.c \
	lib/decide/network/report.c \
	lib/decide/offer.c lib/decide/offer.h \
	lib/decide/portable.c \
	lib/decide/prove/blame.c lib/decide/prove/blame.h \
	lib/decide/prove/handshake.c lib/decide/prove/handshake.h \
	lib/decide/prove/pairing.c \
	lib/decide/prove/port_tests.h \
	lib/decide/prove/proof.c \
	lib/decide/rails/address.c \
	lib/decide/rails/assess.c \
	lib/decide/rails/blame.c \
	lib/decide/rails/classify.c \
	lib/decide/rails/enforce.c \
	lib/decide/rails/explain.c \
	lib/decide/rails/give.c \
	lib/decide/rails/kind.c \
	lib/decide/rails/layout.c lib/decide/rails/layout.h \
	lib/decide/rails/locate.c \
	lib/decide/rails/match.c \
	lib/decide/rails/ports.c \
	lib/decide/rails/rails.c lib/decide/rails/rails.h \
	lib/decide/rails/roles.c \
	lib/decide/rails/routes.c \
	lib/decide/rails/select.c \
	lib/decide/rails/stages.h \
	lib/decide/rails/verify.c \
	lib/decide/variables/detected.c \
	lib/decide/variables/review.c \
	lib/decide/variables/review_filters.c \
	lib/decide/variables/review_rails.c \
	lib/decide/variables/variables.h
