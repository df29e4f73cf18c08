/* Writes tallies, the attribution of a tail and groups of failures as jsonb. */
#include "pg/rows/stage_json.h"

Jsonb *
tallies_json(const Tallies *tallies)
{
	JsonbWriter json = {0};

	if (tallies->count == 0)
		return NULL;
	jsonb_open(&json, WJB_BEGIN_OBJECT);
	vec_foreach (tally, tallies)
		jsonb_put_number(&json, tally->label ? tally->label : "unknown", (double) tally->count);
	return jsonb_close(&json, WJB_END_OBJECT);
}

Jsonb *
tail_json(const TailAttribution *tail)
{
	JsonbWriter json = {0};

	if (!tail)
		return NULL;
	jsonb_open(&json, WJB_BEGIN_OBJECT);
	jsonb_put_number(&json, "tasks", (double) tail->tasks);
	jsonb_put_number(&json, "excess_ms", round_to(tail->excess_ms, 1));
	jsonb_put_number(&json, "data_ms", round_to(tail->data_ms, 1));
	jsonb_put_number(&json, "gc_ms", round_to(tail->gc_ms, 1));
	jsonb_put_number(&json, "fetch_wait_ms", round_to(tail->fetch_wait_ms, 1));
	jsonb_put_number(&json, "host_ms", round_to(tail->host_ms, 1));
	jsonb_put_number(&json, "rest_ms", round_to(tail->rest_ms, 1));
	jsonb_put_text(&json, "host", tail->host);
	jsonb_put_number(&json, "host_tasks", (double) tail->host_tasks);
	jsonb_put_number(&json, "data_ratio", round_to(tail->data_ratio, 2));
	jsonb_put_number(&json, "cpu_pct", round_to(tail->cpu_pct, 1));
	return jsonb_close(&json, WJB_END_OBJECT);
}

Jsonb *
failure_groups_json(const FailureGroups *groups)
{
	JsonbWriter json = {0};

	if (groups->count == 0)
		return NULL;
	jsonb_open(&json, WJB_BEGIN_ARRAY);
	vec_foreach (group, groups)
	{
		jsonb_open(&json, WJB_BEGIN_OBJECT);
		jsonb_put_number(&json, "count", (double) group->count);
		jsonb_put_text(&json, "reason", group->failure->reason);
		jsonb_put_text(&json, "class_name", group->failure->class_name);
		jsonb_put_text(&json, "message", group->failure->message);
		jsonb_put_text(&json, "loss_reason", group->failure->loss_reason);
		jsonb_close(&json, WJB_END_OBJECT);
	}
	return jsonb_close(&json, WJB_END_ARRAY);
}
