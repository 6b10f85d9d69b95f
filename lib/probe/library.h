// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds software on this node, without loading or running any of it. */
#pragma once

#include "util/text.h"

/* The folders that exist and match the shell pattern, sorted as people count. */
struct strings probe_folders(const char *pattern);

/*
 * Where dlopen() would find the library, or NULL: on the path (LD_LIBRARY_PATH, may be NULL), in
 * the loader's cache, or in the system's folders. A name with a slash is a path itself.
 */
const char *probe_library(const char *file_name, const char *library_path);

/* The path that a cache in ldconfig's format gives for the name, or NULL. */
const char *library_in_cache(const char *cache_path, const char *file_name);
