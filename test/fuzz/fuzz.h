/* What the fuzz targets share. Each is linked with libFuzzer, or with replay.c for "make test". */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "support/host.h"
#include "support/invariants.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
