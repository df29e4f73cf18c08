/* The list in registry.def, as an array. */
#include "detect/registry.h"

#define DETECTOR(name) &name##_detector,
const Detector *const detectors[] = {
#include "detect/registry.def"
};

const size_t detector_count = array_length(detectors);

size_t
detector_number(const Detector *detector)
{
	size_t number = 0;

	while (detectors[number] != detector)
		number++;
	return number;
}

const char *
detector_scope_name(DetectorScope scope)
{
	static const char *const names[] = {"stage", "sql", "app", "config"};

	return names[scope];
}
