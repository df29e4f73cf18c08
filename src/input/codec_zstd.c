/* Zstandard. Spark closes a frame at every flush, so a log is many frames. */
#include <zstd.h>
#include <zstd_errors.h>

#include "input/codec.h"

typedef struct ZstdState
{
	ZSTD_DCtx *context;
	bool inside_frame;
} ZstdState;

static void
zstd_release(void *state)
{
	ZSTD_freeDCtx(((ZstdState *) state)->context);
}

static bool
zstd_fail(Stream *stream, size_t error)
{
	const char *name = stream->decoding->name;

	if (ZSTD_getErrorCode(error) == ZSTD_error_frameParameter_windowTooLarge)
		raise_error(ERROR_LIMIT, "Compress it again, with --long=27 at most.",
					"zstd data in \"%s\" needs a window of more than 128 MiB", name);
	if (ZSTD_getErrorCode(error) == ZSTD_error_memory_allocation)
		codec_out_of_memory(stream);
	return stream_reject(stream, "zstd", ZSTD_getErrorName(error));
}

static bool
zstd_step(Stream *stream)
{
	ZstdState *state = stream->state;
	bool has_input = stream_require(stream->encoded, 1);
	Str encoded = stream_unread(stream->encoded);
	ZSTD_inBuffer in = {encoded.bytes, encoded.length, 0};
	ZSTD_outBuffer out = {stream_reserve(stream, STREAM_STEP), STREAM_STEP, 0};
	size_t result;

	if (!has_input && !state->inside_frame)
		return false;
	result = ZSTD_decompressStream(state->context, &out, &in);
	if (ZSTD_isError(result))
		return zstd_fail(stream, result);
	state->inside_frame = result != 0;
	stream_consume(stream->encoded, in.pos);
	stream_commit(stream, out.pos);
	return has_input || out.pos > 0 || stream_finish(stream, state->inside_frame);
}

Stream *
zstd_decoder(Stream *encoded)
{
	ZstdState *state = arena_new(encoded->decoding->arena, ZstdState);

	arena_defer(encoded->decoding->arena, zstd_release, state);
	state->context = ZSTD_createDCtx();
	if (!state->context)
		codec_out_of_memory(encoded);
	return stream_from_encoded(encoded, zstd_step, state);
}
