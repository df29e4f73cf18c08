/* The formats that are known by their first bytes. */
#include "input/codec.h"

#include "base/number.h"

/* Enough to hold any signature. */
#define SIGNATURE_REACH 512

static const struct
{
	Str signature;
	size_t offset;
	Stream *(*decoder)(Stream *encoded);
} codecs[] = {
	{STR_LITERAL("\x28\xB5\x2F\xFD"), 0, zstd_decoder},
	{STR_LITERAL("\x2A\x4D\x18"), 1, zstd_decoder}, /* a skippable frame, whose first byte varies */
	{STR_LITERAL(LZ4_MAGIC), 0, lz4_decoder},
	{STR_LITERAL(SNAPPY_MAGIC), 0, snappy_decoder},
	{STR_LITERAL("ZV\x00"), 0, lzf_decoder},
	{STR_LITERAL("ZV\x01"), 0, lzf_decoder},
	{STR_LITERAL("\x1F\x8B"), 0, gzip_decoder},
};

static const struct
{
	Str signature;
	size_t offset;
	const char *description;
} unsupported[] = {
	{STR_LITERAL("ustar\0"), 257, "a tar archive"},
	{STR_LITERAL("ustar  \0"), 257, "a tar archive"},
	{STR_LITERAL("7z\xBC\xAF\x27\x1C"), 0, "a 7z archive"},
	{STR_LITERAL("Rar!\x1A\x07"), 0, "a RAR archive"},
	{STR_LITERAL("BZh"), 0, "compressed with bzip2"},
	{STR_LITERAL("\xFD\x37zXZ\0"), 0, "compressed with xz"},
	{STR_LITERAL("\x04\x22\x4D\x18"), 0, "in the frame format of the lz4 command"},
	{STR_LITERAL("\xFF\x06\0\0sNaPpY"), 0, "in snappy's framing format"},
	{STR_LITERAL("\xFF\xFE"), 0, "encoded in UTF-16"},
	{STR_LITERAL("\xFE\xFF"), 0, "encoded in UTF-16"},
	{STR_LITERAL("{\0\"\0"), 0, "encoded in UTF-16"},
	{STR_LITERAL("\0{\0\""), 0, "encoded in UTF-16"},
};

static bool
has_signature(const Stream *stream, Str signature, size_t offset)
{
	Str head = stream_unread(stream);

	return head.length >= offset + signature.length &&
		   memcmp(head.bytes + offset, signature.bytes, signature.length) == 0;
}

Stream *
codecs_unwrap(Stream *stream)
{
	host_check_stack();
	stream_require(stream, SIGNATURE_REACH);
	for (size_t i = 0; i < array_length(codecs); i++)
		if (has_signature(stream, codecs[i].signature, codecs[i].offset))
		{
			decoding_enter_layer(stream->decoding);
			return codecs_unwrap(codecs[i].decoder(stream));
		}
	return stream;
}

bool
format_is_zip(const Stream *stream)
{
	/* The second is an archive with no entries. */
	return has_signature(stream, str_of("PK\x03\x04"), 0) ||
		   has_signature(stream, str_of("PK\x05\x06"), 0);
}

const char *
format_unsupported(const Stream *stream)
{
	for (size_t i = 0; i < array_length(unsupported); i++)
		if (has_signature(stream, unsupported[i].signature, unsupported[i].offset))
			return unsupported[i].description;
	return NULL;
}

void
format_refuse(const char *name, const char *format)
{
	raise_error(ERROR_NOT_A_LOG,
				"Hand over the log as Spark wrote it, or compressed with gzip, zstd or zip.",
				"cannot read \"%s\": it is %s", name, format);
}

void
codec_out_of_memory(const Stream *stream)
{
	raise_error(ERROR_LIMIT, NULL, "out of memory while decoding \"%s\"", stream->decoding->name);
}
