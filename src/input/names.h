/* What the name of a file says about its place in a log. */
#ifndef INPUT_NAMES_H
#define INPUT_NAMES_H

#include "base/text.h"

#define IN_PROGRESS_SUFFIX ".inprogress"

/* No log has more parts than this. */
#define MOST_PARTS 9999999

typedef enum NameKind
{
	NAME_OTHER,				/* may be a whole log */
	NAME_LITTER,			/* is none */
	NAME_ROLLING_MARKER,	/* appstatus_APP */
	NAME_ROLLING_PART,		/* events_N_APP */
	NAME_DATABRICKS_OLDER,	/* eventlog-DATE.gz */
	NAME_DATABRICKS_NEWEST, /* eventlog */
	NAME_KINDS
} NameKind;

typedef struct RollingName
{
	int64_t number;
	Str application;
	bool compacted;
} RollingName;

/* What follows the last slash, and what precedes it. */
extern const char *path_base(const char *path);
extern Str path_folder(const char *path);

extern NameKind name_kind(const char *name);

/* False unless it is a NAME_ROLLING_PART. */
extern bool name_parse_rolling(const char *name, RollingName *rolling);

/* Whether it starts like the id that a cluster manager gives an application. */
extern bool name_is_application(const char *name);

extern bool is_rolling_folder(const char *path);
extern bool name_is_in_progress(const char *path);

/* Whether Spark could have given a log this name, so that it is a fault if the file is none. */
extern bool name_promises_log(const char *path);

#endif
