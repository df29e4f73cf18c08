/* Seeded random numbers that are the same on every platform. Start from {seed}. */
#ifndef SUPPORT_RANDOM_H
#define SUPPORT_RANDOM_H

#include <stdint.h>
#include <xxhash.h>

typedef struct Random
{
	uint64_t state;
} Random;

static inline int64_t
random_below(Random *random, int64_t limit)
{
	random->state = XXH64("", 0, random->state);
	return (int64_t) (random->state % (uint64_t) limit);
}

#endif
