/* Sorting the files of a directory or archive into logs, and each log's parts into order. */
#ifndef INPUT_LAYOUT_H
#define INPUT_LAYOUT_H

#include "input/part.h"

/* A file that may belong to a log, with what its first lines show. */
typedef struct Candidate
{
	Part part;
	int64_t context_id; /* these two from Databricks' header line, else UNKNOWN */
	int64_t rollover;
} Candidate;

typedef VEC(Candidate) CandidateVec;

/* Reads the header line, if there is one. Returns whether the head looks like that of a log. */
extern bool candidate_inspect(Candidate *candidate, Str head);

/* Appends the logs, in order of name. Reorders the candidates. */
extern void layout_group(Arena *arena, CandidateVec *candidates, LogVec *logs);

#endif
