/* The agenda, against the binary heap. */
#include "base/agenda.h"
#include "base/queue.h"
#include "support/host.h"
#include "support/random.h"
#include "support/unit.h"

/* Each value follows from its key, since the order of equal keys is open. */
static void
take_turns(Agenda *agenda, Random *random, int count)
{
	KeyedVec queue = {0};

	for (int i = 0; i < count; i++)
	{
		int64_t key = random_below(random, 1000) - 500;
		int64_t choice = queue.count > 0 ? random_below(random, 4) : 0;

		if (choice < 2)
		{
			agenda_add(test_arena(), agenda, (Keyed){key, 3 * key});
			queue_push(test_arena(), &queue, (Keyed){key, 3 * key});
		}
		else if (choice == 2)
		{
			agenda_replace_first(agenda, (Keyed){key, 3 * key});
			queue_pop(&queue);
			queue_push(test_arena(), &queue, (Keyed){key, 3 * key});
		}
		else
			assert_int_equal(agenda_take(agenda).value, queue_pop(&queue).value);
		assert_int_equal(agenda_next_key(agenda), queue.count > 0 ? queue.items[0].key : INT64_MAX);
	}
}

static void
gives_the_least_key_first(void **state)
{
	Agenda agenda = {0};
	Random random = {1};

	take_turns(&agenda, &random, 5000);
	agenda_clear(&agenda);
	assert_int_equal(agenda_next_key(&agenda), INT64_MAX);
	take_turns(&agenda, &random, 100);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_least_key_first)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
