/* pretty(): gives SQL the wording of figures that advice has. */
#include "pg/compat.h"

#include "utils/builtins.h"

#include "base/units.h"
#include "pg/call.h"

SQL_FUNCTION(sparkimpact_pretty);

static const char *
format_in(Arena *arena, double figure, const char *unit)
{
	const char *number;

	if (strcmp(unit, "ms") == 0)
		return format_duration(arena, figure);
	if (strcmp(unit, "bytes") == 0)
		return format_bytes(arena, figure);
	number = text_format(arena, fabs(figure) >= 100 ? "%.0f" : "%.3g", figure);
	if (strcmp(unit, "count") == 0 || strcmp(unit, "ratio") == 0)
		return number;
	if (strcmp(unit, "percent") == 0)
		return text_format(arena, "%s%%", number);
	return text_format(arena, "%s %s", number, unit);
}

Datum
sparkimpact_pretty(PG_FUNCTION_ARGS)
{
	Call *call = call_begin();
	const char *words =
		format_in(call->arena, PG_GETARG_FLOAT8(0), text_to_cstring(PG_GETARG_TEXT_PP(1)));
	text *result;

	MemoryContextSwitchTo(call->caller_context);
	result = cstring_to_text(words);
	call_end(call);
	PG_RETURN_TEXT_P(result);
}
