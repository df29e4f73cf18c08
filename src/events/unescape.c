/* Turns a JSON string into text that PostgreSQL can hold. */
#include "events/cursor.h"

/* So that no one pass over a text, of the many that follow, can keep a cancel waiting. */
#define LONGEST_STRING (1 << 20)

#define UNICODE_ESCAPE_LENGTH 6
#define REPLACEMENT_CHARACTER 0xFFFD
#define HIGH_SURROGATES 0xD800
#define LOW_SURROGATES 0xDC00
#define SURROGATE_BITS 10

/* The UTF-16 unit of a \uXXXX escape, or -1 if there is none here. */
static int32_t
escaped_unit(const char *at, const char *end)
{
	int32_t unit = 0;

	if (end - at < UNICODE_ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u')
		return -1;
	for (int i = 2; i < UNICODE_ESCAPE_LENGTH; i++)
	{
		if (!is_hex_digit(at[i]))
			return -1;
		unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : to_lower(at[i]) - 'a' + 10);
	}
	return unit;
}

static bool
is_among(int32_t unit, int32_t surrogates)
{
	return unit >= surrogates && unit < surrogates + (1 << SURROGATE_BITS);
}

static char *
put_utf8(char *out, int32_t code)
{
	static const unsigned char first_bytes[] = {0x00, 0xC0, 0xE0, 0xF0};
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char) (first_bytes[more] | code >> (6 * more));
	while (more-- > 0)
		*out++ = (char) (0x80 | (code >> (6 * more) & 0x3F));
	return out;
}

static char
escaped_character(char letter)
{
	static const char controls[] = {['b' - 'a'] = '\b',
									['f' - 'a'] = '\f',
									['n' - 'a'] = '\n',
									['r' - 'a'] = '\r',
									['t' - 'a'] = '\t'};

	if (letter >= 'a' && letter <= 't' && controls[letter - 'a'])
		return controls[letter - 'a'];
	return letter;
}

/* Copies the escape at *at, and moves past it. The result is never longer than the escape. */
static char *
put_escape(char *out, const char **at, const char *end)
{
	int32_t code = escaped_unit(*at, end);

	if (code < 0)
	{
		*out = escaped_character((*at)[1]);
		*at += 2;
		return out + 1;
	}
	*at += UNICODE_ESCAPE_LENGTH;
	if (is_among(code, HIGH_SURROGATES) && is_among(escaped_unit(*at, end), LOW_SURROGATES))
	{
		code = 0x10000 + ((code - HIGH_SURROGATES) << SURROGATE_BITS) +
			   (escaped_unit(*at, end) - LOW_SURROGATES);
		*at += UNICODE_ESCAPE_LENGTH;
	}
	else if (is_among(code, HIGH_SURROGATES) || is_among(code, LOW_SURROGATES))
		code = REPLACEMENT_CHARACTER;
	return put_utf8(out, code);
}

static Str
resolve_escapes(Arena *arena, Str raw)
{
	const char *at = raw.bytes;
	const char *end = at + raw.length;
	char *resolved = arena_resize(arena, NULL, 0, raw.length);
	char *out = resolved;

	for (const char *escape; (escape = memchr(at, '\\', (size_t) (end - at))) && escape + 1 < end;)
	{
		host_check_interrupts();
		out = mempcpy(out, at, (size_t) (escape - at));
		at = escape;
		out = put_escape(out, &at, end);
	}
	return str_between(resolved, mempcpy(out, at, (size_t) (end - at)));
}

Str
json_unescape(Arena *arena, JsonString string)
{
	Str str = string.raw;

	if (str.length == 0)
		return str;
	if (str.length > LONGEST_STRING)
		str = str_of(text_format(arena, "%.*s...", LONGEST_STRING, str.bytes));
	if (memchr(str.bytes, '\\', str.length))
		str = resolve_escapes(arena, str);
	if (host_utf8_prefix(str.bytes, str.length) < str.length)
		str = str_of(text_repair(arena, str));
	return str;
}

const char *
json_text(Arena *arena, JsonString string)
{
	return text_copy(arena, json_unescape(arena, string));
}
