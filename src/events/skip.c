/*
 * Each block becomes bit masks of its quotes, backslashes and brackets, and the rest is arithmetic
 * on those. Only making the masks depends on the processor.
 */
#include "events/skip.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define BLOCK_SIZE 64
#define INLINED static inline __attribute__((always_inline))

/* In ASCII, ']' and '}' each come two places after their partner. */
#define CLOSING(bracket) ((char) ((bracket) + 2))

/* Bit i says whether byte i of the block is the one wanted. */
typedef uint64_t (*Matcher)(const char *block, char wanted);

/* Whether the block has no backslash, and neither that bracket nor its partner. */
typedef bool (*QuietTest)(const char *block, char bracket);

/* Bit i is the parity of bits 0 to i. */
typedef uint64_t (*Parity)(uint64_t bits);

/* The quotes that no backslash escapes. "carry" says that a block's first byte is escaped. */
INLINED uint64_t
real_quotes(const char *block, uint64_t *carry, Matcher match)
{
	uint64_t backslashes = match(block, '\\');

	/* Seldom, a backslash is itself escaped. Strike those out from the left. */
	for (uint64_t idle;
		 __builtin_expect((idle = backslashes & (backslashes << 1 | *carry)) != 0, 0);)
		backslashes ^= idle & -idle;

	uint64_t escaped = backslashes << 1 | *carry;

	*carry = backslashes >> 63;
	return match(block, '"') & ~escaped;
}

INLINED const char *
if_before(const char *found, const char *end)
{
	return found < end ? found : NULL;
}

INLINED const char *
string_end(const char *at, const char *end, Matcher match)
{
	for (uint64_t carry = 0; at < end; at += BLOCK_SIZE)
	{
		uint64_t quotes = real_quotes(at, &carry, match);

		if (quotes)
			return if_before(at + __builtin_ctzll(quotes), end);
	}
	return NULL;
}

INLINED const char *
container_end(const char *at, const char *end, char bracket, int levels, Matcher match,
			  QuietTest is_quiet, Parity parity)
{
	uint64_t carry = 0;
	uint64_t quoted = 0;

	for (int depth = 1; at < end; at += BLOCK_SIZE)
	{
		/* Of most blocks it matters only whether they end inside a string: the top bit. */
		if (!carry && is_quiet(at, bracket))
		{
			quoted ^= (uint64_t) __builtin_popcountll(match(at, '"')) << 63;
			continue;
		}
		quoted = parity(real_quotes(at, &carry, match)) ^ -(quoted >> 63);

		uint64_t opening = match(at, bracket) & ~quoted;
		uint64_t closing = match(at, CLOSING(bracket)) & ~quoted;
		int opened = __builtin_popcountll(opening);
		int closed = __builtin_popcountll(closing);

		/* Their order matters only if the block could end the container or go too deep. */
		if (closed < depth && depth + opened <= levels)
		{
			depth += opened - closed;
			continue;
		}
		for (uint64_t brackets = opening | closing; brackets; brackets &= brackets - 1)
		{
			int offset = __builtin_ctzll(brackets);

			depth += (opening >> offset & 1) ? 1 : -1;
			if (depth == 0)
				return if_before(at + offset, end);
			if (depth > levels)
				return NULL;
		}
	}
	return NULL;
}

INLINED uint64_t
portable_match(const char *block, char wanted)
{
	const uint64_t each_byte = 0x0101010101010101;
	const uint64_t low_bits = 0x7F * each_byte;
	uint64_t mask = 0;

#pragma GCC unroll 8
	for (int i = 0; i < BLOCK_SIZE; i += 8)
	{
		uint64_t word;

		memcpy(&word, block + i, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
		word = __builtin_bswap64(word);
#endif
		/* Matching bytes become zero, then their top bit alone, then one bit of the top byte. */
		word ^= (uint64_t) wanted * each_byte;
		word = ~(((word & low_bits) + low_bits) | word | low_bits);
		mask |= (word * 0x0002040810204081) >> 56 << i;
	}
	return mask;
}

/* Without vectors, finding out costs as much as it would save. */
INLINED bool
portable_is_quiet(const char *block, char bracket)
{
	return false;
}

INLINED uint64_t
portable_parity(uint64_t bits)
{
#pragma GCC unroll 6
	for (int shift = 1; shift < BLOCK_SIZE; shift *= 2)
		bits ^= bits << shift;
	return bits;
}

static const char *
portable_string(const char *at, const char *end)
{
	return string_end(at, end, portable_match);
}

static const char *
portable_container(const char *at, const char *end, char bracket, int levels)
{
	return container_end(at, end, bracket, levels, portable_match, portable_is_quiet,
						 portable_parity);
}

const Skipper portable_skipper = {portable_string, portable_container};
Skipper skipper = {portable_string, portable_container};

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,bmi,popcnt,pclmul")))

AVX2 INLINED __m256i
avx2_equal(const char *half, char wanted)
{
	return _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *) half), _mm256_set1_epi8(wanted));
}

AVX2 INLINED uint64_t
avx2_match(const char *block, char wanted)
{
	return (uint32_t) _mm256_movemask_epi8(avx2_equal(block, wanted)) |
		   (uint64_t) _mm256_movemask_epi8(avx2_equal(block + 32, wanted)) << 32;
}

/* The three bytes differ in their low four bits, which look each up in a table of sixteen. */
AVX2 INLINED bool
avx2_is_quiet(const char *block, char bracket)
{
	__m256i table = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, bracket, '\\', CLOSING(bracket), 0, 0));
	__m256i low = _mm256_loadu_si256((const __m256i *) block);
	__m256i high = _mm256_loadu_si256((const __m256i *) (block + 32));

	return _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, _mm256_shuffle_epi8(table, low)) |
								_mm256_cmpeq_epi8(high, _mm256_shuffle_epi8(table, high))) == 0;
}

/* Multiplying by all ones, without carries, adds up every prefix modulo 2. */
AVX2 INLINED uint64_t
avx2_parity(uint64_t bits)
{
	return (uint64_t) _mm_cvtsi128_si64(
		_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t) bits), _mm_set1_epi8(-1), 0));
}

AVX2 static const char *
avx2_string(const char *at, const char *end)
{
	return string_end(at, end, avx2_match);
}

AVX2 static const char *
avx2_container(const char *at, const char *end, char bracket, int levels)
{
	/* Compiled for each bracket, so that the vectors to compare with are constants. */
	if (bracket == '[')
		return container_end(at, end, '[', levels, avx2_match, avx2_is_quiet, avx2_parity);
	return container_end(at, end, '{', levels, avx2_match, avx2_is_quiet, avx2_parity);
}

__attribute__((constructor)) static void
choose_skipper(void)
{
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
		__builtin_cpu_supports("pclmul"))
		skipper = (Skipper){avx2_string, avx2_container};
}
#endif
