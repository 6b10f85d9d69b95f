// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/lint/lint.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "paths.h"
#include "util/file.h"
#include "util/json_value.h"

static const char help[] =
	"Usage: snccl lint [--json] [--type TYPE] FILE...\n"
	"\n"
	"Checks the NCCL settings in job scripts, nccl.conf files and policy files, and shows\n"
	"each corrected line. It runs nothing from them. A FILE of - is standard input.\n"
	"\n"
	"  --type TYPE  script, nccl.conf or policy; the default goes by name and content\n"
	"  --json       print a list of remarks as JSON\n"
	"\n"
	"Exit status: 0 nothing but notes, 1 warnings or errors, 2 bad usage or input.\n";

static void print_text(struct findings findings)
{
	EACH(finding, findings) {
		printf("%s%s: %s: %s%s%s [%s]\n", text_printable(finding->line.file),
		       finding->line.number ? fmt(":%zu", finding->line.number) : "",
		       finding_level(finding), text_printable(finding->fact),
		       finding->remedy ? "; " : "", text_printable(finding->remedy ?: ""),
		       finding_kinds[finding->code].name);
		if (!finding->line.text)
			continue;

		char *line = text_trim(finding->line.text);
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		printf("    %s\n", text_printable(line));
	}
}

/* A program may write the corrected line back, so its tabs stay tabs. */
static void print_json(struct findings findings)
{
	json_t *list = json_array();

	EACH(finding, findings)
		json_array_append_new(list, json_pack("{so sI ss ss so so so}", "file",
						      json_printable(finding->line.file), "line",
						      (json_int_t)finding->line.number, "level",
						      finding_level(finding), "code",
						      finding_kinds[finding->code].name, "problem",
						      json_printable(finding->fact), "remedy",
						      json_printable(finding->remedy), "corrected",
						      json_text(finding->line.text)));
	json_print(list, stdout);
}

static bool lint_file(const char *path, enum lint_type type, struct findings *findings,
		      const char **error)
{
	struct lint_input input = { .path = path, .type = type, .profiles_folder = SNCCL_PROFILES };
	struct stat file;

	if (text_equal(path, "-")) {
		char *bytes = NEW_N(char, LINT_MAX_SIZE + 2);

		input.path = "stdin";
		input.bytes = bytes;
		input.size = fread(bytes, 1, LINT_MAX_SIZE + 1, stdin);
		if (ferror(stdin))
			return failure(error, "stdin: %s", strerror(errno));
	} else {
		input.bytes = file_read(path, LINT_MAX_SIZE, &input.size, error);
		input.on_disk = stat(path, &file) == 0 && S_ISREG(file.st_mode);
	}
	return input.bytes && lint(&input, findings, error);
}

static enum exit_code run(char **argv)
{
	const char *type_name = NULL, *error;
	bool json = false;
	const struct cli_option options[] = { { "json", .flag = &json },
					      { "type", .value = &type_name },
					      { 0 } };
	struct strings paths = cli_parse(argv, options);
	enum lint_type type = text_equal(type_name, "script")	 ? LINT_SCRIPT :
			      text_equal(type_name, "nccl.conf") ? LINT_NCCL_CONF :
			      text_equal(type_name, "policy")	 ? LINT_POLICY :
								   LINT_DETECT;

	if (type_name && type == LINT_DETECT)
		return cli_error("--type is script, nccl.conf or policy, not \"%s\"", type_name);
	if (!paths.n)
		return cli_error("name a file to check, or - for standard input");

	enum exit_code code = EXIT_FINE;
	struct findings findings = { 0 };
	EACH(path, paths)
		if (!lint_file(*path, type, &findings, &error))
			code = cli_refuse(error);
	(json ? print_json : print_text)(findings);
	EACH(finding, findings)
		if (code == EXIT_FINE && finding->severity > SEVERITY_NOTE)
			code = EXIT_PROBLEMS;
	return code;
}

const struct command lint_command = { "lint", "Check job scripts, nccl.conf and policy files", help,
				      run };
