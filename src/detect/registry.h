/* Every detector. */
#ifndef DETECT_REGISTRY_H
#define DETECT_REGISTRY_H

#include "detect/detector.h"

#define DETECTOR(name) extern const Detector name##_detector;
#include "detect/registry.def"
#undef DETECTOR

extern const Detector *const detectors[];
extern const size_t detector_count;

/* Its position in "detectors". */
extern size_t detector_number(const Detector *detector);

extern const char *detector_scope_name(DetectorScope scope);

#endif
