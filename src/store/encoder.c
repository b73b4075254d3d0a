#include "store/encoder.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>
#include <zstd.h>

#include "store/frame.h"
#include "store/snapshot_format.h"
#include "util/alloc.h"
#include "util/array.h"

/* A longer block repeats the origin less often, but its dictionary grows stale. */
enum { BLOCK_SNAPSHOTS = 256, LEVEL = 3 };

struct encoder {
    ZSTD_CCtx *zstd;
    struct frame frame;       /* the last snapshot's */
    struct buffer snapshot;   /* and its content */
    struct buffer dictionary; /* the content of the block's origin: that, then its first snapshot */
    size_t origin_length;
    size_t left; /* snapshots, before the next block */
    char *body;
    size_t capacity;
};

struct encoder *encoder_new(const struct run_header *header)
{
    struct encoder *encoder = xcalloc(1, sizeof *encoder);
    if (!encoder)
        return NULL;
    /* Early in a boot there are no random bytes yet. */
    uint64_t *run = &encoder->frame.run;
    if (getrandom(run, sizeof *run, GRND_NONBLOCK) != sizeof *run)
        *run = (uint64_t)clock_read(CLOCK_REALTIME) * UINT64_C(0x9e3779b97f4a7c15) +
               (uint64_t)getpid();
    encoder->zstd = ZSTD_createCCtx();
    run_header_write(&encoder->dictionary, header);
    encoder->origin_length = encoder->dictionary.length;
    if (!encoder->zstd || encoder->dictionary.failed) {
        encoder_free(encoder);
        return NULL;
    }
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_checksumFlag, 1);
    return encoder;
}

void encoder_free(struct encoder *encoder)
{
    if (!encoder)
        return;
    ZSTD_freeCCtx(encoder->zstd);
    buffer_free(&encoder->snapshot);
    buffer_free(&encoder->dictionary);
    free(encoder->body);
    free(encoder);
}

static void add_frame(struct encoder *encoder, struct frame frame, int copies, struct buffer *out)
{
    const struct buffer *dictionary = &encoder->dictionary;
    const struct buffer *content = frame.kind == FRAME_SNAPSHOT ? &encoder->snapshot : dictionary;
    char *body =
        array_reserve(encoder->body, &encoder->capacity, ZSTD_compressBound(content->length), 1);
    encoder->body = body ? body : encoder->body;
    out->failed |= !body || content->failed || dictionary->failed;
    if (out->failed)
        return;
    if (frame.kind == FRAME_SNAPSHOT)
        ZSTD_CCtx_refPrefix(encoder->zstd, dictionary->data, dictionary->length);
    frame.body = body;
    frame.length =
        ZSTD_compress2(encoder->zstd, body, encoder->capacity, content->data, content->length);
    out->failed |= ZSTD_isError(frame.length) != 0;
    for (; copies > 0 && !out->failed; copies--)
        frame_write(out, &frame);
}

static struct frame frame_before_next(const struct encoder *encoder, uint32_t kind, int64_t time)
{
    const struct frame *last = &encoder->frame;
    return (struct frame){kind, last->block, last->run, last->number + 1, time, .body = ""};
}

void encoder_start(struct encoder *encoder, int64_t time, struct buffer *out)
{
    add_frame(encoder, frame_before_next(encoder, FRAME_RUN_HEADER, time), 1, out);
}

void encoder_beat(const struct encoder *encoder, int64_t time, struct buffer *out)
{
    struct frame frame = frame_before_next(encoder, FRAME_HEARTBEAT, time);
    frame_write(out, &frame);
}

/* The whole block depends on its origin, so that is written twice. */
void encoder_repeat(struct encoder *encoder, struct buffer *out)
{
    buffer_truncate(&encoder->dictionary, encoder->origin_length);
    buffer_add_bytes(&encoder->dictionary, encoder->snapshot.data, encoder->snapshot.length);
    encoder->frame.block++;
    encoder->left = BLOCK_SNAPSHOTS - 1;
    struct frame header = encoder->frame;
    header.kind = FRAME_RUN_HEADER;
    add_frame(encoder, header, 2, out);
    add_frame(encoder, encoder->frame, 1, out);
}

void encoder_add(struct encoder *encoder, const struct snapshot *snapshot, struct buffer *out)
{
    encoder->frame = frame_before_next(encoder, FRAME_SNAPSHOT, snapshot->time);
    buffer_truncate(&encoder->snapshot, 0);
    bool fits = pack_snapshot(&encoder->snapshot, snapshot) &&
                encoder->snapshot.length <= FRAME_CONTENT_MAX - encoder->origin_length;
    out->failed |= encoder->snapshot.failed;
    if (!fits || out->failed)
        return;
    if (encoder->left == 0) {
        encoder_repeat(encoder, out);
        return;
    }
    encoder->left--;
    add_frame(encoder, encoder->frame, 1, out);
}
