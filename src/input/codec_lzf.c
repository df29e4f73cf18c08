/*
 * The chunks of compress-lzf.
 *
 * Each starts with "ZV", a byte that says whether it is compressed, and its big-endian size. A
 * compressed one then has its decoded size too.
 */
#include <lzf.h>

#include "input/codec.h"

#define STORED_HEADER_SIZE 5
#define COMPRESSED_HEADER_SIZE 7

static bool
lzf_step(Stream *stream)
{
	Stream *encoded = stream->encoded;
	size_t compressed;
	size_t header_size;
	size_t payload_size;
	size_t size;
	const char *payload;

	if (!stream_require(encoded, STORED_HEADER_SIZE))
		return stream_finish(stream, stream_unread(encoded).length > 0);
	compressed = stream_big_endian(encoded, 2, 1);
	payload_size = stream_big_endian(encoded, 3, 2);
	if (!str_starts_with(stream_unread(encoded), "ZV") || compressed > 1 ||
		(compressed && payload_size == 0))
		return stream_reject(stream, "lzf", "a chunk header is not valid");
	header_size = compressed ? COMPRESSED_HEADER_SIZE : STORED_HEADER_SIZE;
	if (!stream_require(encoded, header_size + payload_size))
		return stream_finish(stream, true);

	payload = stream_unread(encoded).bytes + header_size;
	size = stream_big_endian(encoded, header_size - 2, 2);
	if (!compressed)
		memcpy(stream_reserve(stream, size), payload, size);
	else if (size == 0 || lzf_decompress(payload, (unsigned) payload_size,
										 stream_reserve(stream, size), (unsigned) size) != size)
		return stream_reject(stream, "lzf", "a chunk does not decode");
	stream_consume(encoded, header_size + payload_size);
	stream_commit(stream, size);
	return true;
}

Stream *
lzf_decoder(Stream *encoded)
{
	return stream_from_encoded(encoded, lzf_step, NULL);
}
