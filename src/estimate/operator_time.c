/*
 * Spark fuses a stage's operators and times few of them. So each gets the time that it did log,
 * and an allowance for its rows and bytes. What that leaves of the stage goes to the functions
 * that the query calls, since only they can be arbitrarily dear, or with none, to the allowances.
 */
#include "estimate/operator_time.h"

#include "estimate/costs.h"

/* Assumed task time, in ms. */
#define ROW_MS 30e-6
#define SORTED_ROW_MS 100e-6
#define PARSED_BYTE_MS 15e-6

#define CALL_IDENTITY_BYTES 64

#define EXPRESSION_KINDS                                                                           \
	(KIND(NODE_PROJECT) | KIND(NODE_FILTER) | KIND(NODE_AGGREGATE) | JOIN_KINDS)

/* Operators whose cost does not follow from their row count. */
#define OPEN_ENDED_KINDS                                                                           \
	(KIND(NODE_OTHER) | KIND(NODE_WINDOW) | KIND(NODE_NESTED_LOOP_JOIN) |                          \
	 KIND(NODE_CARTESIAN_PRODUCT))

typedef struct Demand
{
	double logged_ms;
	double allowed_ms;
	double calls;
} Demand;

/* What all of a stage's operators ask for, and what there is to share. */
typedef struct Budget
{
	Demand demand;
	double run_ms;
} Budget;

typedef struct Ledger
{
	Arena *arena;
	const Run *run;
	IntMap numbers; /* by stage id */
	VEC(Budget) budgets;
} Ledger;

Str
operator_expressions(const PlanNode *node)
{
	return node_is(node, EXPRESSION_KINDS) ? str_of(strpbrk(node->detail, " (")) : (Str){0};
}

static bool
is_cheap_function(Str name)
{
	static const char *const cheap[] = {
		"cast", "isnotnull", "isnull", "coalesce", "sum",  "count",
		"min",	"max",		 "avg",	   "first",	   "last",
	};

	name = str_without_prefix(name, "partial_");
	for (size_t i = 0; i < array_length(cheap); i++)
		if (str_is(name, cheap[i]))
			return true;
	return name.length == 0;
}

/* Its name and the start of its arguments, without the ids that Spark appends to columns. */
static Digest
call_identity(const char *name, const char *end)
{
	char text[CALL_IDENTITY_BYTES];
	size_t length = 0;
	bool in_id = false;

	for (size_t i = 0; name + i < end && name[i] != ')' && i < sizeof(text); i++)
	{
		in_id = name[i] == '#' || (in_id && is_digit(name[i]));
		if (!in_id)
			text[length++] = name[i];
	}
	return digest_add(EMPTY_DIGEST, (Str){text, length});
}

bool
next_call(Str *rest, Digest *identity)
{
	const char *open;

	while (rest->length > 0 && (open = memchr(rest->bytes, '(', rest->length)))
	{
		const char *end = rest->bytes + rest->length;
		const char *name = open;

		while (name > rest->bytes && is_word_char(name[-1]))
			name--;
		*rest = str_between(open + 1, end);
		if (is_cheap_function(str_between(name, open)))
			continue;
		if (identity)
			*identity = call_identity(name, end);
		return true;
	}
	return false;
}

static double
metric_or_zero(const PlanNode *node, const char *name)
{
	return (double) known_or(node_metric(node, name), 0);
}

static double
shuffle_allowance_ms(const PlanNode *shuffle, double rows)
{
	return shuffle_cost_ms(rows, metric_or_zero(shuffle, METRIC_DATA_SIZE));
}

static Demand
scan_demand(const PlanNode *scan, double rows)
{
	double logged_ms = scan_time_ms(scan);

	if (!isnan(logged_ms))
		return (Demand){.logged_ms = logged_ms, .allowed_ms = rows * ROW_MS};
	return (Demand){.allowed_ms = rows * ROW_MS +
								  metric_or_zero(scan, METRIC_FILE_BYTES_READ) * PARSED_BYTE_MS,
					.calls = 1};
}

static Demand
demand_of(const PlanNode *node, double rows_in, double rows_out)
{
	Demand demand = {.allowed_ms = rows_in * ROW_MS, .calls = node_is(node, OPEN_ENDED_KINDS)};

	if (node_is(node, WRAPPER_KINDS | SUBQUERY_KINDS | KIND(NODE_UNION)))
		return (Demand){0};
	if (node->kind == NODE_SCAN)
		return scan_demand(node, rows_out);
	if (node->kind == NODE_SHUFFLE)
		return (Demand){.logged_ms = metric_or_zero(node, "shuffle write time") / NS_PER_MS,
						.allowed_ms = shuffle_allowance_ms(node, rows_in)};
	if (node->kind == NODE_SORT)
		return (Demand){.logged_ms = metric_or_zero(node, "sort time"),
						.allowed_ms = rows_in * SORTED_ROW_MS};

	/* A source that yields rows from nothing, such as a range, does little else. */
	if (node->size == 1)
		return (Demand){.allowed_ms = rows_out * ROW_MS};
	for (Str rest = operator_expressions(node); next_call(&rest, NULL);)
		demand.calls++;
	return demand;
}

static Budget *
budget_of(Ledger *ledger, int64_t stage_id)
{
	int64_t *number = map_slot(ledger->arena, &ledger->numbers, stage_id);

	if (!is_known(*number))
	{
		Budget budget = {0};

		vec_foreach (attempt, &run_logical_stage(ledger->run, stage_id)->attempts)
			budget.run_ms += (double) (*attempt)->sums.executor_run_time;
		*number = (int64_t) ledger->budgets.count;
		vec_push(ledger->arena, &ledger->budgets, budget);
	}
	return &ledger->budgets.items[*number];
}

static void
ask(Ledger *ledger, int64_t stage_id, Demand demand)
{
	Demand *total;

	if (!is_known(stage_id))
		return;
	total = &budget_of(ledger, stage_id)->demand;
	total->logged_ms += demand.logged_ms;
	total->allowed_ms += demand.allowed_ms;
	total->calls += demand.calls;
}

/* Logged time comes first, then the allowances, then the calls. */
static double
granted_ms(Ledger *ledger, int64_t stage_id, Demand demand)
{
	const Budget *budget;
	double logged_ms;
	double allowed_ms;

	if (!is_known(stage_id))
		return 0;
	budget = budget_of(ledger, stage_id);
	logged_ms = fmin(budget->demand.logged_ms, budget->run_ms);
	allowed_ms = budget->run_ms - logged_ms;
	if (budget->demand.calls > 0)
		allowed_ms = fmin(allowed_ms, budget->demand.allowed_ms);
	return logged_ms * fmax(0, ratio(demand.logged_ms, budget->demand.logged_ms)) +
		   allowed_ms * fmax(0, ratio(demand.allowed_ms, budget->demand.allowed_ms)) +
		   (budget->run_ms - logged_ms - allowed_ms) *
			   fmax(0, ratio(demand.calls, budget->demand.calls));
}

/* Sets the stages and the rows. An operator with no metrics runs where its input arrives. */
static double
place(const PlanNode *node, OperatorTime *time)
{
	const IntVec *ids = &node->stage_ids;
	int64_t rows = node_metric(node, METRIC_OUTPUT_ROWS);
	double rows_in = 0;

	time->own.stage_id = time->reading.stage_id = UNKNOWN;
	children_foreach (child, node)
	{
		const OperatorTime *input = &time[child - node];

		if (node_is(child, SUBQUERY_KINDS))
			continue;
		rows_in += input->rows;
		time->own.stage_id =
			larger(time->own.stage_id, larger(input->own.stage_id, input->reading.stage_id));
	}
	if (ids->count > 0)
		time->own.stage_id = node->kind == NODE_SHUFFLE ? ids->items[0] : *vec_last(ids);
	if (ids->count > 1 && node->kind == NODE_SHUFFLE)
		time->reading.stage_id = *vec_last(ids);
	time->rows = is_known(rows) ? (double) rows : rows_in;
	return rows_in;
}

static Demand
reading_demand(const PlanNode *node, const OperatorTime *time)
{
	if (!is_known(time->reading.stage_id))
		return (Demand){0};
	return (Demand){.logged_ms = metric_or_zero(node, "fetch wait time"),
					.allowed_ms = shuffle_allowance_ms(node, time->rows)};
}

const OperatorTime *
operator_times(Arena *arena, const Run *run, const QueryPlan *plan)
{
	const PlanNode *nodes = plan->nodes.items;
	OperatorTime *times = arena_array(arena, OperatorTime, plan->nodes.count);
	Ledger ledger = {.arena = arena_child(arena), .run = run};
	Demand *demands = arena_array(ledger.arena, Demand, plan->nodes.count);

	for (size_t i = plan->nodes.count; i-- > 0;)
	{
		double rows_in = place(&nodes[i], &times[i]);

		host_check_interrupts();
		demands[i] = demand_of(&nodes[i], rows_in, times[i].rows);
		ask(&ledger, times[i].own.stage_id, demands[i]);
		ask(&ledger, times[i].reading.stage_id, reading_demand(&nodes[i], &times[i]));
	}
	for (size_t i = 0; i < plan->nodes.count; i++)
	{
		OperatorTime *time = &times[i];

		time->own.ms = granted_ms(&ledger, time->own.stage_id, demands[i]);
		time->reading.ms =
			granted_ms(&ledger, time->reading.stage_id, reading_demand(&nodes[i], time));
		if (demands[i].calls > 0)
			time->call_ms = granted_ms(&ledger, time->own.stage_id, (Demand){.calls = 1});
	}
	arena_destroy(ledger.arena);
	return times;
}

double
scan_time_ms(const PlanNode *scan)
{
	/* Other engines log a metric of that name in other units. */
	if (!text_is(scan->op, "Scan"))
		return NAN;

	/* Spark cuts each reading down to whole ms, which loses half of one for each file it opens. */
	return as_double(node_metric(scan, "scan time")) + metric_or_zero(scan, METRIC_FILES_READ) / 2;
}
