/* cmocka, with the headers that it needs before it and two more assertions. */
#ifndef SUPPORT_UNIT_H
#define SUPPORT_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

/* In double precision, which cmocka's own comparison is not. NAN is near nothing. */
#define assert_near(found, expected)                                                               \
	do                                                                                             \
	{                                                                                              \
		double found_ = (found);                                                                   \
		double expected_ = (expected);                                                             \
                                                                                                   \
		if (!(fabs(found_ - expected_) <= 1e-9 * fmax(1, fabs(expected_))))                        \
			fail_msg("%s is %.12g, not %.12g", #found, found_, expected_);                         \
	} while (0)

#define assert_says(text, part)                                                                    \
	do                                                                                             \
	{                                                                                              \
		if (!text_contains(text, part))                                                            \
			fail_msg("%s is not in: %s", part, text);                                              \
	} while (0)

#endif
