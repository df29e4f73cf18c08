/* What the fuzz targets share. Each is linked with libFuzzer, or with replay.c for "make test". */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "support/host.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) require_at(condition, #condition, __FILE__, __LINE__)

static inline void
require_at(bool holds, const char *condition, const char *file, int line)
{
	if (holds)
		return;
	(void) fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

/* Whether PostgreSQL would take it as text, or as NULL. */
static inline bool
is_storable(const char *text)
{
	return !text || host_utf8_prefix(text, strlen(text)) == strlen(text);
}

#endif
