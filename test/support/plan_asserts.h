/* Assertions on what a finding says. Include it after cmocka. */
#ifndef SUPPORT_PLAN_ASSERTS_H
#define SUPPORT_PLAN_ASSERTS_H

#include "support/made_plan.h"

#define assert_says(text, part)                                                                    \
	do                                                                                             \
	{                                                                                              \
		if (!text_contains(text, part))                                                            \
			fail_msg("%s is not in: %s", part, text);                                              \
	} while (0)

#endif
