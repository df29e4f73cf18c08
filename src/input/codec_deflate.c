/* Deflate in its two wrappings: gzip, with any number of members, and an entry of a zip. */
#define ZLIB_CONST
#include <zlib.h>

#include "input/codec.h"

/* zlib copies its window of 32 KiB after every call, so it pays to make fewer. */
#define INFLATE_STEP (4 * STREAM_STEP)

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define RAW_WINDOW_BITS (-MAX_WBITS)

typedef struct Inflater
{
	z_stream zlib;
	bool inside_member;
	uLong crc; /* of a zip entry so far; zlib checks that of a gzip member itself */
	uLong expected_crc;
} Inflater;

static void
inflater_release(void *inflater)
{
	inflateEnd(&((Inflater *) inflater)->zlib);
}

static Stream *
inflater_create(Stream *encoded, StreamStep step, int window_bits, uint32_t expected_crc)
{
	Inflater *inflater = arena_new(encoded->decoding->arena, Inflater);

	inflater->expected_crc = expected_crc;
	arena_defer(encoded->decoding->arena, inflater_release, inflater);
	if (inflateInit2(&inflater->zlib, window_bits) != Z_OK)
		codec_out_of_memory(encoded);
	return stream_from_encoded(encoded, step, inflater);
}

/* Returns zlib's status, where Z_BUF_ERROR means that the input has ended. */
static int
inflate_some(Stream *stream)
{
	z_stream *zlib = &((Inflater *) stream->state)->zlib;
	size_t room = stream->produced > 0 ? INFLATE_STEP : STREAM_STEP;
	Str encoded;
	int status;

	stream_require(stream->encoded, 1);
	encoded = stream_unread(stream->encoded);
	zlib->next_in = (const Bytef *) encoded.bytes;
	zlib->avail_in = (uInt) encoded.length;
	zlib->next_out = (Bytef *) stream_reserve(stream, room);
	zlib->avail_out = (uInt) room;
	status = inflate(zlib, Z_NO_FLUSH);
	if (status == Z_MEM_ERROR)
		codec_out_of_memory(stream);
	if (status == Z_OK || status == Z_STREAM_END)
	{
		stream_consume(stream->encoded, encoded.length - zlib->avail_in);
		stream_commit(stream, room - zlib->avail_out);
	}
	return status;
}

static bool
gzip_step(Stream *stream)
{
	Inflater *inflater = stream->state;
	int status;

	if (!inflater->inside_member)
	{
		size_t padding;

		if (!stream_require(stream->encoded, 1))
			return false;

		/* Like the gzip command, let zeros follow a member. */
		padding = stream_leading_zeros(stream->encoded);
		stream_consume(stream->encoded, padding);
		if (padding > 0)
			return true;
		inflateReset(&inflater->zlib);
	}
	status = inflate_some(stream);
	if (status == Z_BUF_ERROR)
		return stream_finish(stream, true);
	if (status != Z_OK && status != Z_STREAM_END)
		return stream_reject(stream, "gzip",
							 inflater->zlib.msg ? inflater->zlib.msg : zError(status));
	inflater->inside_member = status == Z_OK;
	return true;
}

Stream *
gzip_decoder(Stream *encoded)
{
	return inflater_create(encoded, gzip_step, GZIP_WINDOW_BITS, 0);
}

/* Adds what the stream has gained since it had produced "before". Returns "more". */
static bool
entry_check(Stream *stream, int64_t before, bool more)
{
	Inflater *inflater = stream->state;
	size_t size = (size_t) (stream->produced - before);
	const char *added = stream->buffer.items + stream->buffer.count - size;

	inflater->crc = crc32_z(inflater->crc, (const Bytef *) added, size);
	if (!more && inflater->crc != inflater->expected_crc)
		decoding_damaged(stream->decoding, "zip", "the entry does not match its checksum");
	return more;
}

static bool
deflated_entry_step(Stream *stream)
{
	int64_t before = stream->produced;
	int status = inflate_some(stream);

	if (status != Z_OK && status != Z_STREAM_END)
		decoding_damaged(stream->decoding, "zip", "the entry does not decode");
	return entry_check(stream, before, status == Z_OK);
}

static bool
stored_entry_step(Stream *stream)
{
	int64_t before = stream->produced;
	bool more = stream_require(stream->encoded, 1);
	Str stored = stream_unread(stream->encoded);

	memcpy(stream_reserve(stream, stored.length), stored.bytes, stored.length);
	stream_consume(stream->encoded, stored.length);
	stream_commit(stream, stored.length);
	return entry_check(stream, before, more);
}

Stream *
zip_entry_decoder(Stream *encoded, bool deflated, uint32_t crc)
{
	return inflater_create(encoded, deflated ? deflated_entry_step : stored_entry_step,
						   RAW_WINDOW_BITS, crc);
}
