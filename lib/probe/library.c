// SPDX-License-Identifier: GPL-2.0-or-later
#include "probe/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define LARGEST_CACHE ((size_t)16 << 20)

/* Offsets count from the header, which before glibc 2.32 follows a table in an older format. */
struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count;
	uint32_t unused[6];
};

struct cache_entry {
	uint32_t flags;
	uint32_t name;
	uint32_t path;
	uint32_t unused[3];
};

struct strings probe_folders(const char *pattern)
{
	struct strings folders = { 0 };
	struct stat status;
	glob_t found = { 0 };

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (stat(found.gl_pathv[i], &status) == 0 && S_ISDIR(status.st_mode))
				PUSH(folders, text_copy(found.gl_pathv[i]));
	globfree(&found);
	strings_sort(&folders);
	return folders;
}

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

static const char *in_folders(struct strings folders, const char *file_name)
{
	EACH(folder, folders) {
		const char *path = fmt("%s/%s", *folder, file_name);

		if (suits(path))
			return path;
	}
	return NULL;
}

const char *library_in_cache(const char *cache_path, const char *file_name)
{
	struct cache_header header;
	struct cache_entry entry;
	const char *error;
	size_t size = 0;
	const char *file = file_read(cache_path, LARGEST_CACHE, &size, &error);
	const char *cache = file ? memmem(file, size, CACHE_MAGIC, sizeof(header.magic)) : NULL;

	size = cache ? size - (cache - file) : 0;
	if (size < sizeof(header))
		return NULL;
	memcpy(&header, cache, sizeof(header));
	for (size_t i = 0; i < header.count && i < (size - sizeof(header)) / sizeof(entry); i++) {
		memcpy(&entry, cache + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.name < size && entry.path < size &&
		    text_equal(cache + entry.name, file_name) && suits(cache + entry.path))
			return cache + entry.path;
	}
	return NULL;
}

/* The folder of the C library is the distribution's own, whatever it is called. */
static struct strings system_folders(void)
{
	struct strings folders = text_split("/lib64:/usr/lib64:/lib:/usr/lib", ":");
	Dl_info libc;

	if (dladdr(stdin, &libc) && strchr(libc.dli_fname, '/'))
		PUSH(folders,
		     text_slice(libc.dli_fname, strrchr(libc.dli_fname, '/') - libc.dli_fname));
	return folders;
}

const char *probe_library(const char *file_name, const char *library_path)
{
	if (strchr(file_name, '/'))
		return suits(file_name) ? file_name : NULL;

	const char *path =
		in_folders(text_split(library_path ? library_path : "", ":;"), file_name);
	if (!path)
		path = library_in_cache("/etc/ld.so.cache", file_name);
	return path ? path : in_folders(system_folders(), file_name);
}
