// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for a library as the loader would. */
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "probe/software.h"
#include "util/file.h"

#define LARGEST_CACHE ((size_t)16 << 20)

/* The loader passes over a library for another word size or processor, and so do we. */
static bool suits(const char *path)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_BASE);
	ElfW(Ehdr) header;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return false;

	ssize_t got = read(fd, &header, sizeof(header));
	close(fd);
	if (!own || got != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return got >= 0;
	return header.e_ident[EI_CLASS] == own->e_ident[EI_CLASS] &&
	       header.e_machine == own->e_machine;
}

static const char *in_folders(const char *list, const char *file_name)
{
	struct strings folders = text_split(list ? list : "", ":;");

	EACH(folder, folders) {
		const char *path = fmt("%s/%s", *folder, file_name);

		if (suits(path))
			return path;
	}
	return NULL;
}

/* Every format of the cache holds each library's whole path, between two NULs. */
const char *library_in_cache(const char *cache_path, const char *file_name)
{
	const char *tail = fmt("/%s", file_name);
	const char *error;
	size_t size = 0;
	const char *cache = file_read(cache_path, LARGEST_CACHE, &size, &error);

	for (const char *at = cache;
	     at && (at = memmem(at, size - (at - cache), tail, strlen(tail) + 1)); at++) {
		const char *before = memrchr(cache, '\0', at - cache);

		if (before && suits(before + 1))
			return before + 1;
	}
	return NULL;
}

const char *library_folder(const char *soname)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
	struct link_map *map;

	return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ?
		       dirname(text_copy(map->l_name)) :
		       NULL;
}

const char *probe_library(const char *file_name, const char *library_path)
{
	if (strchr(file_name, '/'))
		return suits(file_name) ? file_name : NULL;

	const char *path = in_folders(library_path, file_name);
	if (!path)
		path = library_in_cache("/etc/ld.so.cache", file_name);
	if (!path)
		path = in_folders("/lib64:/usr/lib64:/lib:/usr/lib", file_name);
	/* The folder of the C library is the distribution's own, whatever it is called. */
	return path ? path : in_folders(library_folder("libc.so.6"), file_name);
}
