/* Builds the chain of streams for one part. */
#include "input/part.h"

#include "input/codec.h"
#include "input/source.h"

static Stream *
part_bytes(Decoding *decoding, const Part *part)
{
	const ZipEntry *entry = &part->entry;
	ByteSource *source = part->source;

	if (part->in_zip)
		return zip_entry_decoder(
			stream_from_source(decoding, source, entry->offset, entry->stored_size),
			entry->deflated, entry->crc);
	if (!source)
		source = &path_open(decoding->arena, part->name, part->opener)->source;
	return stream_from_source(decoding, source, 0, source->size);
}

Stream *
part_open(Arena *arena, const Limits *limits, Part *part)
{
	Stream *opened = part->opened;
	Arena *own;
	Decoding *decoding;

	part->opened = NULL;
	if (opened)
		return opened;
	own = arena_child(arena);
	decoding = arena_new(own, Decoding);
	*decoding =
		(Decoding){.arena = own, .limits = limits, .name = part->name, .layers = part->layers};
	return codecs_unwrap(part_bytes(decoding, part));
}

void
part_close(Stream *stream)
{
	arena_destroy(stream->decoding->arena);
}
