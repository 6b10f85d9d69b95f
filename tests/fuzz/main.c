// SPDX-License-Identifier: GPL-2.0-or-later
/* libFuzzer's entry points. It leaves options with two dashes to us. */
#include <glob.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "policy/site.h"
#include "tests/fuzz/fuzz.h"
#include "tools/plan/plan.h"
#include "util/file.h"

#define LARGEST_SEED ((size_t)1 << 20)

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* tools/logs keeps its tree of hosts until the process ends. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:tsearch";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

FILE *nowhere;
struct examples examples;
struct policy usual_policy;

static const struct target *chosen;
static const char *seed_folder;

void broken(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: ERROR: this does not hold: %s\n", file, line, condition);
	abort();
}

bool is_printable(const char *text)
{
	return text_equal(text_printable(text), text);
}

void fold_findings(struct findings findings)
{
	struct messages messages = findings_fold(findings);

	EACH(message, messages)
		MUST(is_printable(message->text));
}

const char *as_file(const char *bytes, size_t size)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", MFD_CLOEXEC);
	MUST(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
	return fmt("/proc/self/fd/%d", fd);
}

void seed_bytes(const char *bytes, size_t size)
{
	static int count;
	FILE *file = fopen(fmt("%s/seed-%d", seed_folder, ++count), "we");

	MUST(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void seed(const char *text)
{
	seed_bytes(text, strlen(text));
}

static struct strings source_files(const char *pattern)
{
	struct strings paths = { 0 };
	glob_t found;

	MUST(glob(fmt("%s/%s", TOP_SOURCE_FOLDER, pattern), 0, NULL, &found) == 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		PUSH(paths, text_copy(found.gl_pathv[i]));
	globfree(&found);
	return paths;
}

void seed_files(const char *pattern)
{
	struct strings paths = source_files(pattern);

	EACH(path, paths) {
		const char *error;
		size_t size;
		const char *bytes = file_read(*path, LARGEST_SEED, &size, &error);

		MUST(bytes);
		seed_bytes(bytes, size);
	}
}

struct node *nodes_of(struct inventories inventories, const struct policy *policy,
		      struct settings user_settings)
{
	struct node *nodes = NEW_N(struct node, inventories.n);

	for (size_t i = 0; i < inventories.n; i++)
		nodes[i] = (struct node){ .name = inventories.at[i].node,
					  .policy = policy,
					  .user_settings = user_settings,
					  .inventory = &inventories.at[i],
					  .alone = inventories.n == 1,
					  .memlock = inventories.at[i].memlock };
	return nodes;
}

void plan_fully(const struct node *nodes, size_t count)
{
	struct plan plan = plan_make(nodes, count);

	fold_findings(plan.findings);
	for (const struct format *format = plan_formats; format->name; format++)
		plan_write(&plan, format, nowhere);
}

static void load_examples(void)
{
	struct strings paths = source_files("conf/examples/*.json");
	struct policy_query query = { "n1", .named_profiles = "auto,torch,ucx,gid-index" };
	const char *error;

	EACH(path, paths) {
		PUSH(examples, (struct inventories){ 0 });
		MUST(inventories_read(*path, LAST(examples), &error));
	}
	MUST(site_resolve(site_parse(PROFILES, "", "", 0), &query, &usual_policy, &error) ==
	     POLICY_OK);
}

/* Without a name, it lists them. */
static const struct target *target_named(const char *name)
{
	const struct target *const tables[] = { site_targets,  step_targets,  tool_targets,
						check_targets, fleet_targets, why_targets };

	for (size_t i = 0; i < COUNT(tables); i++)
		for (const struct target *target = tables[i]; target->name; target++) {
			if (text_equal(target->name, name))
				return target;
			if (!name)
				puts(target->name);
		}
	if (name)
		fprintf(stderr, "there is no target named %s\n", name);
	exit(name ? 2 : 0);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	const char *name = NULL;

	for (int i = 1; i < *argc; i++) {
		name = text_after((*argv)[i], "--target=") ?: name;
		seed_folder = text_after((*argv)[i], "--sow=") ?: seed_folder;
	}
	chosen = target_named(name);
	nowhere = mem_checked(fopen("/dev/null", "we"));
	load_examples();
	if (seed_folder)
		chosen->sow();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct arena scratch = { 0 };
	struct arena *outer = mem_use(&scratch);

	chosen->run(text_slice((const char *)bytes, size), size);
	mem_use(outer);
	mem_free(&scratch);
	return 0;
}
