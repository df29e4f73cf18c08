/* The rows of the view detectors. */
#include "pg/rows/rows.h"

#include "detect/registry.h"

typedef struct DetectorRow
{
	const char *scope;
	TextVec rules;
	const char *tuned_as;
	const char *thresholds;
	const char *threshold_meanings;
} DetectorRow;

static const Column detector_columns[] = {
	COLUMN(Detector, type),
	COLUMN(Detector, fix_effort),
	COLUMN(Detector, needs_whole_run),
	COLUMN(Detector, meaning),
	COLUMN(Detector, fires_when),
	COLUMN(Detector, estimate),
	COLUMN(Detector, what_to_do),
	{0},
};

static const Column row_columns[] = {
	COLUMN(DetectorRow, scope),
	COLUMN(DetectorRow, rules),
	COLUMN(DetectorRow, tuned_as),
	COLUMN(DetectorRow, thresholds),
	COLUMN(DetectorRow, threshold_meanings),
	{0},
};

const RowLayout detector_layout = {{detector_columns, row_columns}};

void
write_detectors(RowWriter *writer, Arena *arena)
{
	for (size_t i = 0; i < detector_count; i++)
	{
		const Detector *detector = detectors[i];
		DetectorRow row = {
			.scope = detector_scope_name(detector->scope),
			.tuned_as = tuning_name(detector),
			.thresholds = thresholds_json(arena, detector, false),
			.threshold_meanings = thresholds_json(arena, detector, true),
		};

		for (const char *const *rule = detector->rules; rule && *rule; rule++)
			vec_push(arena, &row.rules, *rule);
		row_begin(writer);
		row_end(writer, ROW_PARTS(detector, &row));
	}
}
