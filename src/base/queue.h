/* A priority queue in a KeyedVec. The least key, then the least value, is items[0]. */
#ifndef BASE_QUEUE_H
#define BASE_QUEUE_H

#include "base/sort.h"

extern void queue_push(Arena *arena, KeyedVec *queue, Keyed item);

/* The queue must not be empty. */
extern Keyed queue_pop(KeyedVec *queue);

#endif
