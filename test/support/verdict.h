/* What one detector made of a log, in a line that a table of cases can state. */
#ifndef SUPPORT_VERDICT_H
#define SUPPORT_VERDICT_H

#include "support/made_log.h"

/*
 * "clean", "not run: REASON", or each finding as "SEVERITY [RULE] VALUE [-> REMEDIATION]", with
 * "; " between them. A step of remediation is its property less "spark.", with "+", "-" or "=" in
 * front, or "code". "thresholds" is as for diagnosis_of().
 */
extern const char *verdict_of(MadeLog *log, const char *type, const char *thresholds);

#endif
