/*
 * The stream of snappy-java, which is not snappy's own framing.
 *
 * After a header come raw snappy blocks, each behind its big-endian size. The header recurs where
 * files were joined.
 */
#include <snappy-c.h>

#include "base/number.h"
#include "input/codec.h"

#define HEADER_SIZE 16
#define PREFIX_SIZE 4
#define LONGEST_VARINT 5

/* Spark writes blocks of 32 KiB unless told otherwise. This is the most that lz4-java allows. */
#define LARGEST_BLOCK ((size_t) (32 * MIB))

static bool
skip_header(Stream *stream)
{
	if (!stream_require(stream->encoded, HEADER_SIZE))
		return stream_finish(stream, true);
	if (memcmp(stream_unread(stream->encoded).bytes, SNAPPY_MAGIC, sizeof(SNAPPY_MAGIC) - 1) != 0)
		return stream_reject(stream, "snappy", "a stream header is not valid");
	stream_consume(stream->encoded, HEADER_SIZE);
	return true;
}

static bool
snappy_step(Stream *stream)
{
	Stream *encoded = stream->encoded;
	size_t payload_size;
	size_t size;

	if (!stream_require(encoded, PREFIX_SIZE))
		return stream_finish(stream, stream_unread(encoded).length > 0);
	if (stream_unread(encoded).bytes[0] == SNAPPY_MAGIC[0])
		return skip_header(stream);

	/* Holding the two sizes against each other keeps a damaged one from passing for a cut. */
	payload_size = stream_big_endian(encoded, 0, PREFIX_SIZE);
	if (!stream_require(encoded, PREFIX_SIZE + smaller((int64_t) payload_size, LONGEST_VARINT)))
		return stream_finish(stream, true);
	if (snappy_uncompressed_length(stream_unread(encoded).bytes + PREFIX_SIZE,
								   smaller((int64_t) payload_size, LONGEST_VARINT),
								   &size) != SNAPPY_OK ||
		size > LARGEST_BLOCK || payload_size > snappy_max_compressed_length(size))
		return stream_reject(stream, "snappy", "the size of a block is not valid");
	if (!stream_require(encoded, PREFIX_SIZE + payload_size))
		return stream_finish(stream, true);

	if (snappy_uncompress(stream_unread(encoded).bytes + PREFIX_SIZE, payload_size,
						  stream_reserve(stream, size), &size) != SNAPPY_OK)
		return stream_reject(stream, "snappy", "a block does not decode");
	stream_consume(encoded, PREFIX_SIZE + payload_size);
	stream_commit(stream, size);
	return true;
}

Stream *
snappy_decoder(Stream *encoded)
{
	return stream_from_encoded(encoded, snappy_step, NULL);
}
