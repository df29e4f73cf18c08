/* Mutations that leave a log's JSON whole, so that they get past the parser and into the model. */
#include "base/number.h"
#include "fuzz/fuzz.h"
#include "support/random.h"

#define LONGEST_KEY 24

extern size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
extern size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
extern size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
										size_t other_size, uint8_t *out, size_t max_size,
										unsigned seed);

typedef struct Draft
{
	char *bytes;
	size_t size;
	size_t max_size;
	Random random;
} Draft;

/* A range of the draft's bytes. */
typedef struct Range
{
	size_t start;
	size_t end;
} Range;

static size_t
below(Draft *draft, size_t limit)
{
	return (size_t) random_below(&draft->random, (int64_t) limit);
}

static Str
copy_of(Draft *draft, Range range)
{
	Str bytes = {draft->bytes + range.start, range.end - range.start};

	return (Str){text_copy(test_arena(), bytes), bytes.length};
}

static void
replace(Draft *draft, Range range, Str with)
{
	size_t size = draft->size - (range.end - range.start) + with.length;

	if (size > draft->max_size)
		return;
	memmove(draft->bytes + range.start + with.length, draft->bytes + range.end,
			draft->size - range.end);
	memcpy(draft->bytes + range.start, with.bytes, with.length);
	draft->size = size;
}

/* The longest range around a position in which every byte passes the test. */
static Range
range_around(const Draft *draft, size_t at, bool (*belongs)(char))
{
	Range range = {at, at};

	while (range.start > 0 && belongs(draft->bytes[range.start - 1]))
		range.start--;
	while (range.end < draft->size && belongs(draft->bytes[range.end]))
		range.end++;
	return range;
}

static bool
is_in_line(char c)
{
	return c != '\n';
}

static bool
is_in_string(char c)
{
	return c != '"' && c != '\n';
}

static bool
is_in_number(char c)
{
	return is_digit(c) || c == '-';
}

static Range
any_line(Draft *draft)
{
	Range line = range_around(draft, below(draft, draft->size + 1), is_in_line);

	line.end += line.end < draft->size;
	return line;
}

static Range
any_string(Draft *draft)
{
	return range_around(draft, below(draft, draft->size + 1), is_in_string);
}

static Range
any_number(Draft *draft)
{
	size_t at = below(draft, draft->size + 1);

	while (at < draft->size && !is_digit(draft->bytes[at]))
		at++;
	return range_around(draft, at, is_in_number);
}

static Str
another_number(Draft *draft, Range old)
{
	static const char *const wild[] = {"0",
									   "1",
									   "2",
									   "-1",
									   "null",
									   "2147483647",
									   "2147483648",
									   "4611686018427387904",
									   "9223372036854775807",
									   "-9223372036854775807"};
	uint64_t value = (uint64_t) str_to_integer(copy_of(draft, old));
	uint64_t step = (uint64_t) 1 << below(draft, 63);

	switch (below(draft, 6))
	{
		case 0:
			return copy_of(draft, any_number(draft));
		case 1:
			value += step;
			break;
		case 2:
			value += below(draft, 200000) - 100000;
			break;
		default:
			return str_of(wild[below(draft, array_length(wild))]);
	}
	return str_of(text_format(test_arena(), "%" PRId64, (int64_t) value));
}

/* Sums overflow only when a member is wild in many events. */
static void
change_like_numbers(Draft *draft)
{
	Range first = any_number(draft);
	size_t length = 1 + below(draft, LONGEST_KEY);
	Str key = copy_of(draft, (Range){first.start > length ? first.start - length : 0, first.start});
	Str number = another_number(draft, first);
	size_t one_in = 1 + below(draft, 2);

	for (size_t at = first.start; at < draft->size; at++)
		if (is_digit(draft->bytes[at]) && below(draft, one_in) == 0 &&
			memcmp(draft->bytes + at - key.length, key.bytes, key.length) == 0)
		{
			replace(draft, (Range){at, range_around(draft, at, is_in_number).end}, number);
			at += number.length;
		}
}

static void
change_string(Draft *draft)
{
	Range range = any_string(draft);
	size_t room = range.end - range.start + 64;
	char *text = arena_array(test_arena(), char, room);

	memcpy(text, draft->bytes + range.start, range.end - range.start);
	replace(draft, range,
			(Str){text, LLVMFuzzerMutate((uint8_t *) text, range.end - range.start, room)});
}

static void
insert_line(Draft *draft, Str line)
{
	size_t at = any_line(draft).start;

	replace(draft, (Range){at, at}, line);
}

static void
mutate_once(Draft *draft)
{
	Range line = any_line(draft);
	Range number = any_number(draft);
	Str copy = copy_of(draft, line);

	switch (below(draft, 12))
	{
		case 0:
			replace(draft, line, str_of(""));
			break;
		case 1:
			replace(draft, line, str_of(""));
			insert_line(draft, copy);
			break;
		case 2:
			insert_line(draft, copy);
			break;
		case 3:
			change_string(draft);
			break;
		case 4:
			copy = copy_of(draft, any_string(draft));
			replace(draft, any_string(draft), copy);
			break;
		case 5:
			draft->size = LLVMFuzzerMutate((uint8_t *) draft->bytes, draft->size, draft->max_size);
			break;
		case 6:
		case 7:
			change_like_numbers(draft);
			break;
		default:
			replace(draft, number, another_number(draft, number));
	}
}

size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	Draft draft = {(char *) data, size, max_size, {seed}};

	for (size_t left = 1 + below(&draft, 4); left > 0; left--)
		mutate_once(&draft);
	arena_reset(test_arena());
	return draft.size;
}

/* Some lines of the other log go into the first. */
size_t
LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
						  uint8_t *out, size_t max_size, unsigned seed)
{
	Draft donor = {(char *) other, other_size, other_size, {~seed}};
	Draft draft = {(char *) out, size < max_size ? size : max_size, max_size, {seed}};

	memcpy(out, data, draft.size);
	for (size_t left = 1 + below(&draft, 8); left > 0; left--)
		insert_line(&draft, copy_of(&donor, any_line(&donor)));
	arena_reset(test_arena());
	return draft.size;
}
