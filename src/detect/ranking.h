/* Prices findings by the replay, grades them by what they save, and puts the best fix first. */
#ifndef DETECT_RANKING_H
#define DETECT_RANKING_H

#include "detect/diagnose.h"

extern void rank_findings(Diagnosis *diagnosis);

#endif
