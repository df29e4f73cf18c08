/* Finding the logs below a directory, by name alone. */
#ifndef INPUT_WALK_H
#define INPUT_WALK_H

#include "input/input.h"

typedef enum FoundKind
{
	FOUND_FILE,		  /* not opened, so it may yet prove to be no log */
	FOUND_ROLLING,	  /* a directory */
	FOUND_DATABRICKS, /* the directory of one Spark context */
	FOUND_UNREADABLE  /* a directory that could not be listed */
} FoundKind;

/* Valid during the visit only. */
typedef struct FoundLog
{
	FoundKind kind;
	const char *path;	 /* for input_open_path() */
	TextVec parts;		 /* the paths of a directory's parts in no order, or of the file */
	int64_t size;		 /* of all its files */
	int64_t modified_us; /* the latest of them, since 1970 */
	bool in_progress;	 /* by its name, Spark may still be writing it */
	int error;			 /* the errno of FOUND_UNREADABLE */
} FoundLog;

/* A file or directory, as someone else has listed it. */
typedef struct ListedEntry
{
	const char *path;
	bool is_folder;
	int64_t size;
	int64_t modified_us;
} ListedEntry;

typedef VEC(ListedEntry) EntryVec;

/* Returns false to end the walk. May raise an error. */
typedef bool (*LogVisitor)(const FoundLog *found, void *context);

/*
 * Visits each log at or below the root, those of a directory before those of its subdirectories
 * and otherwise in no order. Links are followed, but no directory is entered twice. Raises an
 * error if the root cannot be opened. A subdirectory for which the opener returns -1 is visited as
 * FOUND_UNREADABLE, so an opener that refuses by raising an error ends the whole walk.
 */
extern void walk_logs(Arena *arena, const char *root, PathOpener opener, LogVisitor visit,
					  void *context);

/* The same for a tree on another machine, whose root is the first of the entries. */
extern void walk_entries(Arena *arena, const EntryVec *entries, LogVisitor visit, void *context);

#endif
