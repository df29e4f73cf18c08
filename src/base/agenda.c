/* A tournament tree. Its path from a leaf is known beforehand, so no step waits as in a heap. */
#include "base/agenda.h"

#define FEWEST_LEAVES 4

static void
set_leaf(Agenda *agenda, int64_t leaf, int64_t key)
{
	Keyed *tree = agenda->tree.items;

	for (size_t node = agenda->values.count + (size_t) leaf; node > 1; node /= 2)
	{
		Keyed rival = tree[node ^ 1];
		int64_t loses = -(int64_t) (rival.key < key); /* a mask: a branch would be mispredicted */

		tree[node] = (Keyed){key, leaf};
		key = rival.key < key ? rival.key : key;
		leaf ^= (leaf ^ rival.value) & loses;
	}
	tree[1] = (Keyed){key, leaf};
}

static void
grow(Arena *arena, Agenda *agenda)
{
	size_t old = agenda->values.count;
	size_t leaves = old > 0 ? 2 * old : FEWEST_LEAVES;
	Keyed *tree;

	vec_reserve(arena, &agenda->tree, 2 * leaves);
	vec_reserve(arena, &agenda->values, leaves);
	vec_reserve(arena, &agenda->vacant, leaves);
	tree = agenda->tree.items;
	agenda->values.count = leaves;
	for (size_t leaf = 0; leaf < leaves; leaf++)
		tree[leaves + leaf] = leaf < old ? tree[old + leaf] : (Keyed){INT64_MAX, (int64_t) leaf};
	for (size_t leaf = old; leaf < leaves; leaf++)
		agenda->vacant.items[agenda->vacant.count++] = (int64_t) leaf;
	for (size_t node = leaves - 1; node > 0; node--)
		tree[node] = tree[2 * node + (tree[2 * node + 1].key < tree[2 * node].key)];
}

void
agenda_add(Arena *arena, Agenda *agenda, Keyed item)
{
	int64_t leaf;

	if (agenda->vacant.count == 0)
		grow(arena, agenda);
	leaf = agenda->vacant.items[--agenda->vacant.count];
	agenda->values.items[leaf] = item.value;
	set_leaf(agenda, leaf, item.key);
}

Keyed
agenda_take(Agenda *agenda)
{
	Keyed first = agenda_first(agenda);
	int64_t leaf = agenda->tree.items[1].value;

	agenda->vacant.items[agenda->vacant.count++] = leaf;
	set_leaf(agenda, leaf, INT64_MAX);
	return first;
}

void
agenda_replace_first(Agenda *agenda, Keyed item)
{
	int64_t leaf = agenda->tree.items[1].value;

	agenda->values.items[leaf] = item.value;
	set_leaf(agenda, leaf, item.key);
}
