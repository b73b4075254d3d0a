#include "store/decoder.h"

#include <stdlib.h>
#include <zstd_errors.h>

#include "store/recorded_events.h"
#include "store/snapshot_format.h"
#include "util/alloc.h"
#include "util/array.h"

struct decoder *decoder_new(void)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->zstd = xnonnull(ZSTD_createDCtx());
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    buffer_free(&decoder->dictionary);
    buffer_free(&decoder->content);
    snapshot_parser_free(&decoder->parser);
    ZSTD_freeDCtx(decoder->zstd);
    free(decoder);
}

static bool decompress(struct decoder *decoder, const struct frame *frame, struct buffer *out)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame->body, frame->length);
    if (size > FRAME_CONTENT_MAX)
        return false;
    out->length = (size_t)size;
    out->data = array_reserve(out->data, &out->capacity, out->length + 1, 1);
    ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_and_parameters);
    size_t result = 0;
    if (frame->kind == FRAME_SNAPSHOT)
        result = ZSTD_DCtx_refPrefix(decoder->zstd, decoder->dictionary.data,
                                     decoder->dictionary.length);
    if (!ZSTD_isError(result))
        result =
            ZSTD_decompressDCtx(decoder->zstd, out->data, out->length, frame->body, frame->length);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        out_of_memory();
    return result == size;
}

bool decoder_read_header(struct decoder *decoder, const struct frame *frame)
{
    if (decoder_has_header_for(decoder, frame))
        return true;
    if (decoder->totals && frame->run != decoder->recorded.id)
        snapshot_parser_carry_over(&decoder->parser, decoder->totals);
    decoder->has_block = false;
    if (!decompress(decoder, frame, &decoder->dictionary))
        return false;
    /* Parsing into `selected`, which is rebuilt below, keeps `recorded` safe from a bad header. */
    struct varint_reader in = varint_reader_of(&decoder->dictionary);
    if (run_header_read(&decoder->selected, &in)) {
        if (!decoder->has_run || decoder->recorded.id != frame->run)
            recorded_events_merge(&decoder->all_events, &decoder->selected.run);
        decoder->recorded = decoder->selected;
        decoder->recorded.id = frame->run;
        decoder->header_size = frame->length;
        decoder->block = frame->block;
        decoder->has_run = decoder->has_block = true;
    }
    decoder_select(decoder, decoder->events);
    return decoder->has_block;
}

bool decoder_has_header_for(const struct decoder *decoder, const struct frame *frame)
{
    return decoder->has_block && decoder->recorded.id == frame->run &&
           decoder->block == frame->block;
}

bool decoder_read_snapshot(struct decoder *decoder, const struct frame *frame,
                           struct snapshot **snapshot, struct error *error)
{
    *snapshot = NULL;
    if (!decoder_has_header_for(decoder, frame) || !decompress(decoder, frame, &decoder->content))
        return true;
    struct varint_reader in = varint_reader_of(&decoder->content);
    int64_t budget = ((int64_t)PARSED_BASE_MIB << 20) +
                     (int64_t)(decoder->header_size + frame->length) * PARSED_PER_BYTE;
    *snapshot = snapshot_parser_read(&decoder->parser, &in, &budget);
    if (*snapshot)
        (*snapshot)->time = frame->time;
    return budget >= 0 || error_fail(error,
                                     "an interval needs more memory than any real one would: the "
                                     "limit is %d MiB, plus %d times its size in the file",
                                     PARSED_BASE_MIB, PARSED_PER_BYTE);
}

void decoder_select(struct decoder *decoder, const struct event_set *events)
{
    struct snapshot_parser *parser = &decoder->parser;
    decoder->events = events;
    decoder->selected = decoder->recorded;
    for (int i = 0; i < EVENTS_MAX; i++)
        parser->sources[i] = i;
    if (events)
        run_header_select(&decoder->selected, &decoder->recorded, &decoder->all_events, events,
                          parser->sources);
    parser->stored_events = decoder->recorded.run.event_count;
    parser->events = decoder->selected.run.event_count;
    parser->id_base = decoder->recorded.id;
}
