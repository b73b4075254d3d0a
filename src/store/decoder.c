#include "store/decoder.h"

#include <stdlib.h>
#include <zstd_errors.h>

#include "store/recorded_events.h"
#include "util/array.h"

bool decoder_knows(const struct decoder *decoder, const struct frame *frame)
{
    return decoder->knows_block && decoder->recorded.id == frame->run &&
           decoder->block == frame->block;
}

static enum decoded expand(struct decoder *decoder, const struct frame *frame, struct buffer *out)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame->body, frame->length);
    if (size > FRAME_CONTENT_MAX)
        return DECODED_NONSENSE;
    if (!decoder->zstd)
        decoder->zstd = ZSTD_createDCtx();
    char *data = array_reserve(out->data, &out->capacity, (size_t)size + 1, 1);
    out->data = data ? data : out->data;
    if (!data || !decoder->zstd)
        return DECODED_NO_MEMORY;
    ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_and_parameters);
    size_t length = 0;
    if (frame->kind == FRAME_SNAPSHOT)
        length = ZSTD_DCtx_refPrefix(decoder->zstd, decoder->dictionary.data,
                                     decoder->dictionary.length);
    if (!ZSTD_isError(length))
        length = ZSTD_decompressDCtx(decoder->zstd, data, (size_t)size, frame->body, frame->length);
    if (ZSTD_getErrorCode(length) == ZSTD_error_memory_allocation)
        return DECODED_NO_MEMORY;
    out->length = (size_t)size;
    return length == size ? DECODED : DECODED_NONSENSE;
}

void decoder_select(struct decoder *decoder, const struct event_set *events)
{
    struct unpacker *unpacker = &decoder->unpacker;
    decoder->events = events;
    decoder->selected = decoder->recorded;
    for (int i = 0; i < EVENTS_MAX; i++)
        unpacker->sources[i] = i;
    if (events)
        run_header_select(&decoder->selected, &decoder->recorded, &decoder->all, events,
                          unpacker->sources);
    unpacker->packed_events = decoder->recorded.run.event_count;
    unpacker->events = decoder->selected.run.event_count;
    unpacker->id_base = decoder->recorded.id;
}

enum decoded decoder_take_header(struct decoder *decoder, const struct frame *frame)
{
    decoder->knows_block = false;
    enum decoded decoded = expand(decoder, frame, &decoder->dictionary);
    if (decoded != DECODED)
        return decoded;
    /* The selected one is made anew in any case, so it can hold a candidate. */
    const struct buffer *content = &decoder->dictionary;
    struct wire wire = {content->data, content->data + content->length, false};
    if (run_header_read(&decoder->selected, &wire)) {
        if (!decoder->knows_run || decoder->recorded.id != frame->run)
            recorded_events_merge(&decoder->all, &decoder->selected.run);
        decoder->recorded = decoder->selected;
        decoder->header_size = frame->length;
        decoder->recorded.id = frame->run;
        decoder->block = frame->block;
        decoder->knows_run = decoder->knows_block = true;
    }
    decoder_select(decoder, decoder->events);
    return decoder->knows_block ? DECODED : DECODED_NONSENSE;
}

enum decoded decoder_take_snapshot(struct decoder *decoder, const struct frame *frame,
                                   struct snapshot **snapshot)
{
    const struct buffer *content = &decoder->content;
    enum decoded decoded = expand(decoder, frame, &decoder->content);
    if (decoded != DECODED)
        return decoded;
    struct wire wire = {content->data, content->data + content->length, false};
    int64_t allowance = ((int64_t)UNPACKED_BASE_MIB << 20) +
                        (int64_t)(decoder->header_size + frame->length) * UNPACKED_PER_BYTE;
    *snapshot = unpack_snapshot(&decoder->unpacker, &wire, &allowance);
    if (allowance < 0)
        return DECODED_TOO_LARGE;
    if (!*snapshot)
        return wire.failed ? DECODED_NONSENSE : DECODED_NO_MEMORY;
    (*snapshot)->time = frame->time;
    return DECODED;
}

void decoder_free(struct decoder *decoder)
{
    buffer_free(&decoder->dictionary);
    buffer_free(&decoder->content);
    unpacker_free(&decoder->unpacker);
    ZSTD_freeDCtx(decoder->zstd);
}
