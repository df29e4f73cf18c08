/* The table of contents of a zip archive. */
#ifndef INPUT_ZIP_H
#define INPUT_ZIP_H

#include "input/part.h"

/*
 * A part for each file in the archive that is not litter by its name. "layers" counts the archive
 * itself. Its entries are added to "entries_seen", which nested archives share.
 */
extern PartVec zip_list(Arena *arena, const Limits *limits, ByteSource *source, int layers,
						int64_t *entries_seen);

#endif
