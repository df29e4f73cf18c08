/* A log is read from one or more parts: files, entries of an archive, or bytes in memory. */
#ifndef INPUT_PART_H
#define INPUT_PART_H

#include "input/stream.h"

/* Where in its archive an entry's bytes are. */
typedef struct ZipEntry
{
	int64_t offset;
	int64_t stored_size;
	uint32_t crc;
	bool deflated;
} ZipEntry;

typedef struct Part
{
	const char *name;	/* a path, which goes on into archives as if they were directories */
	ByteSource *source; /* NULL for a file that is opened only when its turn comes */
	PathOpener opener;	/* for such a file */
	bool in_zip;
	ZipEntry entry;
	int layers;		/* of codecs and archives around it */
	Stream *opened; /* left by whoever looked at its start, so as not to decode that twice */
} Part;

typedef VEC(Part) PartVec;

typedef struct Log
{
	PartVec parts;	   /* in reading order */
	ReadReport report; /* as far as is known before reading */
} Log;

typedef VEC(Log) LogVec;

/* The part's decoded bytes, in a child of the arena, until part_close(). */
extern Stream *part_open(Arena *arena, const Limits *limits, Part *part);
extern void part_close(Stream *stream);

extern LineReader *reader_create(Arena *arena, const Limits *limits, Log *log);

/* Without the white space around it, or a byte-order mark. */
extern Str line_trim(Str line);

#endif
