libprograms_a_SOURCES += \
	tools/lint/conf.c \
	tools/lint/lint.c tools/lint/lint.h \
	tools/lint/review.c tools/lint/review.h \
	tools/lint/scope.c \
	tools/lint/script.c \
	tools/lint/word.c
