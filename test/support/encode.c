/* The framings of Spark's codecs, around what their libraries produce. */
#include "encode.h"

#define ZLIB_CONST
#include <lz4.h>
#include <lzf.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <xxhash.h>
#include <zip.h>
#include <zlib.h>
#include <zstd.h>

#include "base/number.h"

/* "packed" has packed_room() bytes to work in. */
typedef void (*BlockWriter)(TextBuffer *out, Str block, char *packed);

static size_t
packed_room(Str block)
{
	return block.length + block.length / 4 + 1024;
}

static void
append_big_endian(TextBuffer *out, size_t value, int width)
{
	while (width-- > 0)
		buffer_append_char(out, (char) (value >> (8 * width)));
}

static Str
encode_blocks(Arena *arena, Str header, Str plain, size_t block_size, BlockWriter write, Str footer)
{
	TextBuffer out = {.arena = arena};
	Arena *scratch = arena_child(arena);
	char *packed;

	block_size = (size_t) smaller((int64_t) block_size, (int64_t) plain.length);
	packed = arena_alloc(scratch, packed_room((Str){.length = block_size}), 1);
	buffer_append(&out, header);
	for (size_t at = 0; at < plain.length; at += block_size)
		write(&out, (Str){plain.bytes + at, smaller(block_size, plain.length - at)}, packed);
	buffer_append(&out, footer);
	arena_destroy(scratch);
	return buffer_str(&out);
}

static void
write_gzip(TextBuffer *out, Str block, char *packed)
{
	z_stream zlib = {.next_in = (const Bytef *) block.bytes,
					 .avail_in = block.length,
					 .next_out = (Bytef *) packed,
					 .avail_out = packed_room(block)};

	deflateInit2(&zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
	deflate(&zlib, Z_FINISH);
	buffer_append(out, (Str){packed, zlib.total_out});
	deflateEnd(&zlib);
}

Str
encode_gzip(Arena *arena, Str plain, size_t block_size)
{
	return encode_blocks(arena, (Str){0}, plain, block_size, write_gzip, (Str){0});
}

static void
write_lz4(TextBuffer *out, Str block, char *packed)
{
	Str payload = {packed, LZ4_compress_default(block.bytes, packed, (int) block.length,
												(int) packed_room(block))};
	bool stored = payload.length >= block.length;
	uint32_t checksum = XXH32(block.bytes, block.length, 0x9747B28C) & 0x0FFFFFFF;

	if (stored)
		payload = block;
	buffer_append(out, str_of(stored ? "LZ4Block\x1F" : "LZ4Block\x2F"));
	append_big_endian(out, __builtin_bswap32(payload.length), 4);
	append_big_endian(out, __builtin_bswap32(block.length), 4);
	append_big_endian(out, __builtin_bswap32(checksum), 4);
	buffer_append(out, payload);
}

Str
encode_lz4(Arena *arena, Str plain, size_t block_size)
{
	static const char end_marker[21] = "LZ4Block\x1F";

	return encode_blocks(arena, (Str){0}, plain, block_size, write_lz4,
						 (Str){end_marker, sizeof(end_marker)});
}

static void
write_lzf(TextBuffer *out, Str block, char *packed)
{
	size_t size = lzf_compress(block.bytes, block.length, packed, block.length - 1);

	buffer_append(out, str_of("ZV"));
	buffer_append_char(out, (char) (size > 0));
	if (size > 0)
		append_big_endian(out, size, 2);
	append_big_endian(out, block.length, 2);
	buffer_append(out, size > 0 ? (Str){packed, size} : block);
}

Str
encode_lzf(Arena *arena, Str plain, size_t block_size)
{
	return encode_blocks(arena, (Str){0}, plain, smaller(block_size, UINT16_MAX), write_lzf,
						 (Str){0});
}

static void
write_snappy(TextBuffer *out, Str block, char *packed)
{
	size_t size = packed_room(block);

	snappy_compress(block.bytes, block.length, packed, &size);
	append_big_endian(out, size, 4);
	buffer_append(out, (Str){packed, size});
}

Str
encode_snappy(Arena *arena, Str plain, size_t block_size)
{
	return encode_blocks(arena, (Str){"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16}, plain, block_size,
						 write_snappy, (Str){0});
}

static void
write_zstd(TextBuffer *out, Str block, char *packed)
{
	buffer_append(out, (Str){packed, ZSTD_compress(packed, packed_room(block), block.bytes,
												   block.length, 1)});
}

Str
encode_zstd(Arena *arena, Str plain, size_t block_size)
{
	return encode_blocks(arena, (Str){0}, plain, block_size, write_zstd, (Str){0});
}

static void
add_to_zip(zip_t *archive, const NamedBytes *file)
{
	zip_source_t *content = zip_source_buffer(archive, file->bytes.bytes, file->bytes.length, 0);
	zip_int64_t index = zip_file_add(archive, file->name, content, 0);

	if (index < 0 ||
		zip_set_file_compression(archive, index, file->stored ? ZIP_CM_STORE : ZIP_CM_DEFLATE, 6) ||
		(file->password && zip_file_set_encryption(archive, index, ZIP_EM_AES_128, file->password)))
		abort();
}

Str
encode_zip(Arena *arena, const NamedBytes *files)
{
	zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
	zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
	zip_stat_t status;
	char *bytes;

	zip_source_keep(memory);
	for (; files->name; files++)
		add_to_zip(archive, files);
	if (zip_close(archive) || zip_source_stat(memory, &status) || zip_source_open(memory))
		abort();
	bytes = arena_alloc(arena, status.size, 1);
	zip_source_read(memory, bytes, status.size);
	zip_source_free(memory);
	return (Str){bytes, status.size};
}
