/*
 * The block stream of lz4-java, which is not the standard LZ4 frame.
 *
 * A header is the magic, a byte with the method and size class, and three little-endian integers:
 * payload size, decoded size and checksum. An empty block closes a stream; another may follow.
 */
#include <lz4.h>
#include <xxhash.h>

#include "input/codec.h"

#define MAGIC_SIZE (sizeof(LZ4_MAGIC) - 1)
#define HEADER_SIZE (MAGIC_SIZE + 13)
#define METHOD_STORED 0x10
#define METHOD_LZ4 0x20
#define CHECKSUM_SEED 0x9747B28C
#define CHECKSUM_MASK 0x0FFFFFFF

typedef struct BlockHeader
{
	unsigned method;
	size_t largest_size;
	size_t payload_size;
	size_t decoded_size;
	uint32_t checksum;
} BlockHeader;

static uint32_t
header_field(const Stream *encoded, size_t index)
{
	return __builtin_bswap32((uint32_t) stream_big_endian(encoded, MAGIC_SIZE + 1 + 4 * index, 4));
}

static bool
header_read(const Stream *encoded, BlockHeader *header)
{
	size_t token = stream_big_endian(encoded, MAGIC_SIZE, 1);

	*header = (BlockHeader){
		.method = token & 0xF0,
		.largest_size = (size_t) KIB << (token & 0x0F),
		.payload_size = header_field(encoded, 0),
		.decoded_size = header_field(encoded, 1),
		.checksum = header_field(encoded, 2),
	};
	if (!str_starts_with(stream_unread(encoded), LZ4_MAGIC) ||
		header->decoded_size > header->largest_size)
		return false;
	if (header->method == METHOD_LZ4 && header->decoded_size > 0)
		return header->payload_size <= (size_t) LZ4_compressBound((int) header->decoded_size);
	return (header->method == METHOD_STORED || header->method == METHOD_LZ4) &&
		   header->payload_size == header->decoded_size;
}

/* Returns what is wrong with the block, or NULL. */
static const char *
block_decode(const BlockHeader *header, const char *payload, char *out)
{
	size_t size = header->decoded_size;

	if (header->method == METHOD_STORED || size == 0)
		memcpy(out, payload, size);
	else if (LZ4_decompress_safe(payload, out, (int) header->payload_size, (int) size) !=
			 (int) size)
		return "a block does not decode";
	if (header->checksum != (size > 0 ? XXH32(out, size, CHECKSUM_SEED) & CHECKSUM_MASK : 0))
		return "a block does not match its checksum";
	return NULL;
}

static bool
lz4_step(Stream *stream)
{
	Stream *encoded = stream->encoded;
	bool *closed = stream->state;
	BlockHeader header;
	const char *fault;

	if (!stream_require(encoded, HEADER_SIZE))
		return stream_finish(stream, !*closed || stream_unread(encoded).length > 0);
	if (!header_read(encoded, &header))
		return stream_reject(stream, "lz4", "a block header is not valid");
	if (!stream_require(encoded, HEADER_SIZE + header.payload_size))
		return stream_finish(stream, true);

	fault = block_decode(&header, stream_unread(encoded).bytes + HEADER_SIZE,
						 stream_reserve(stream, header.decoded_size));
	if (fault)
		return stream_reject(stream, "lz4", fault);
	*closed = header.decoded_size == 0;
	stream_consume(encoded, HEADER_SIZE + header.payload_size);
	stream_commit(stream, header.decoded_size);
	return true;
}

Stream *
lz4_decoder(Stream *encoded)
{
	return stream_from_encoded(encoded, lz4_step, arena_new(encoded->decoding->arena, bool));
}
