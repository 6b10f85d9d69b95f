// SPDX-License-Identifier: GPL-2.0-or-later
#include "proto/codec.h"

#define ABSENT "-"
#define TEXT_MARK '\''
#define SPACE '\t' /* printable text holds no tab, so one can stand for a space */

char *codec_written(struct codec *codec)
{
	char *line = text_close(&codec->line);

	if (codec->line.size)
		line[codec->line.size - 1] = '\0';
	return line;
}

bool codec_read_all(const struct codec *codec)
{
	return !codec->failed && !codec->rest;
}

static void put_word(struct codec *codec, const char *word)
{
	fputs_unlocked(word, codec->line.stream);
	putc_unlocked(' ', codec->line.stream);
}

/* A large step's messages hold a million numbers, for which printf() is too slow. */
static void put_number(struct codec *codec, uint64_t number, unsigned int base, char after)
{
	char digits[20];
	size_t count = 0;

	do
		digits[count++] = "0123456789abcdef"[number % base];
	while (number /= base);
	while (count)
		putc_unlocked(digits[--count], codec->line.stream);
	putc_unlocked(after, codec->line.stream);
}

/* NULL after a failure. */
static char *take_word(struct codec *codec)
{
	char *word = codec->rest;
	char *end = word;

	codec->failed |= !word;
	if (codec->failed)
		return NULL;
	while (*end && *end != ' ')
		end++;
	codec->rest = *end ? end + 1 : NULL;
	*end = '\0';
	return word;
}

/* strtol() is too slow as well. */
static bool read_decimal(const char *word, int64_t *number)
{
	const char *first = word + (*word == '-');
	const char *at = first;

	for (*number = 0; *at >= '0' && *at <= '9' && *number <= INT_MAX; at++)
		*number = *number * 10 + (*at - '0');
	if (first > word)
		*number = -*number;
	return at > first && !*at;
}

void code_int(struct codec *codec, int *value, int lowest, int highest)
{
	int64_t number;

	if (!codec->reading) {
		number = MIN(MAX(*value, lowest), highest);
		if (number < 0)
			putc_unlocked('-', codec->line.stream);
		put_number(codec, llabs(number), 10, ' ');
		return;
	}

	const char *word = take_word(codec);
	codec->failed =
		!word || !read_decimal(word, &number) || number < lowest || number > highest;
	*value = codec->failed ? lowest : (int)number;
}

void code_bits(struct codec *codec, uint64_t *value)
{
	if (!codec->reading) {
		put_number(codec, *value, 16, ' ');
		return;
	}

	char *word = take_word(codec);
	char *end = word;
	*value = word ? strtoull(word, &end, 16) : 0;
	codec->failed = end == word || *end;
}

void code_bool(struct codec *codec, bool *value)
{
	CODE_ENUM(codec, value, 1);
}

size_t code_count(struct codec *codec, size_t count, size_t limit)
{
	int number = (int)MIN(count, limit);

	code_int(codec, &number, 0, (int)limit);
	/* Each item takes a word, so a short line cannot claim a lot of memory. */
	if (codec->reading && number &&
	    (!codec->rest || strnlen(codec->rest, number) < (size_t)number)) {
		codec->failed = true;
		return 0;
	}
	return number;
}

static void put_address(struct codec *codec, struct address address)
{
	if (address.family != 4) {
		put_word(codec, address.family ? address_cidr(address) : ABSENT);
		return;
	}
	for (int i = 0; i < 4; i++)
		put_number(codec, address.bytes[i], 10, i < 3 ? '.' : '/');
	put_number(codec, address.prefix, 10, ' ');
}

void code_address(struct codec *codec, struct address *address)
{
	if (!codec->reading) {
		put_address(codec, *address);
		return;
	}

	const char *word = take_word(codec);
	*address = (struct address){ 0 };
	codec->failed = !word || (!text_equal(word, ABSENT) && !address_parse(word, address));
}

static bool is_plain(const char *text)
{
	while (*text >= ' ' && *text < 0x7f)
		text++;
	return !*text;
}

static void put_text(struct codec *codec, const char *text)
{
	FILE *out = codec->line.stream;

	if (!is_plain(text))
		text = text_printable(text);
	putc_unlocked(TEXT_MARK, out);
	for (size_t i = 0; text[i] && i < CODEC_MAX_TEXT; i++)
		putc_unlocked(text[i] == ' ' ? SPACE : text[i], out);
	putc_unlocked(' ', out);
}

static const char *take_text(struct codec *codec)
{
	char *word = take_word(codec);

	if (!word || text_equal(word, ABSENT))
		return NULL;
	codec->failed = *word != TEXT_MARK;
	if (codec->failed)
		return NULL;
	for (char *at = ++word; (at = strchr(at, SPACE));)
		*at = ' ';
	return is_plain(word) ? word : text_printable(word);
}

void code_optional_text(struct codec *codec, const char **text)
{
	if (codec->reading)
		*text = take_text(codec);
	else if (*text)
		put_text(codec, *text);
	else
		put_word(codec, ABSENT);
}

void code_text(struct codec *codec, const char **text)
{
	code_optional_text(codec, text);
	if (codec->reading && !*text) {
		codec->failed = true;
		*text = "";
	}
}

void code_name(struct codec *codec, const char **name)
{
	code_text(codec, name);
	codec->failed |= codec->reading && !device_name_valid(*name);
}
