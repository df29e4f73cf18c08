/* Telling formats by their first bytes, and decoding them. */
#ifndef INPUT_CODEC_H
#define INPUT_CODEC_H

#include "input/stream.h"

#define LZ4_MAGIC "LZ4Block"
#define SNAPPY_MAGIC "\x82SNAPPY\0"

/* Decodes layer after layer, until what comes out is in none of the codecs. */
extern Stream *codecs_unwrap(Stream *stream);

/* These two look at the start of what codecs_unwrap() returned. */
extern bool format_is_zip(const Stream *stream);

/* Something like "a tar archive" for a format that is known but not read, else NULL. */
extern const char *format_unsupported(const Stream *stream);

extern _Noreturn void format_refuse(const char *name, const char *format);

/* For when a library could not allocate. */
extern _Noreturn void codec_out_of_memory(const Stream *stream);

extern Stream *gzip_decoder(Stream *encoded);
extern Stream *lz4_decoder(Stream *encoded);
extern Stream *lzf_decoder(Stream *encoded);
extern Stream *snappy_decoder(Stream *encoded);
extern Stream *zstd_decoder(Stream *encoded);

/* The content of a zip entry, deflated or stored, checked against its CRC-32. */
extern Stream *zip_entry_decoder(Stream *encoded, bool deflated, uint32_t crc);

#endif
