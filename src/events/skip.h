/*
 * Finds where a JSON string or container ends, 64 bytes at a time. Most of a log passes through
 * here and nowhere else.
 */
#ifndef EVENTS_SKIP_H
#define EVENTS_SKIP_H

/* Each returns the closing byte, or NULL if there is none before "end". */
typedef struct Skipper
{
	/* From just after the opening quote. */
	const char *(*string)(const char *at, const char *end);

	/*
	 * From just after the opening bracket. Only brackets of that kind are followed, which spares
	 * most of the work on a list of objects. NULL too if they nest deeper than "levels".
	 */
	const char *(*container)(const char *at, const char *end, char bracket, int levels);
} Skipper;

extern const Skipper portable_skipper;

/* The fastest that this processor can run. Tests and benchmarks swap it. */
extern Skipper skipper;

#endif
