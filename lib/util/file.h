// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole files, with a limit on their size. */
#pragma once

#include <stddef.h>

/*
 * The file's bytes with a NUL after them; size may be NULL. On failure returns NULL with errno
 * set (EFBIG past the limit) and an error that starts with the path.
 */
char *file_read(const char *path, size_t limit, size_t *size, const char **error);
