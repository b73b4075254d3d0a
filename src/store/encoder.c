#include "store/encoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>
#include <zstd.h>

#include "store/frame.h"
#include "store/snapshot_serializer.h"
#include "util/alloc.h"
#include "util/array.h"

/* A longer block repeats the run header less often, but its dictionary grows stale. */
enum { BLOCK_SNAPSHOTS = 256 };

/* The names in a profile become 6% smaller at the higher level, and no more beyond it. */
enum { LEVEL = 3, PROFILE_LEVEL = 6 };

/*
 * A dictionary costs two copies of a snapshot. With profiles that is most of a short recording, so
 * such a run begins with a block of this many snapshots that has no snapshot in its dictionary.
 */
enum { FIRST_PROFILED_BLOCK_SNAPSHOTS = 32 };

struct encoder {
    ZSTD_CCtx *zstd;
    struct frame frame;       /* of the last snapshot */
    struct buffer snapshot;   /* the content of that frame */
    bool has_profile;         /* that snapshot has one */
    struct buffer dictionary; /* the run header, followed by the block's first snapshot */
    size_t header_length;
    size_t left; /* the number of snapshots that the block can still take */
    char *body;
    size_t capacity;
};

struct encoder *encoder_new(const struct run_header *header)
{
    struct encoder *encoder = xcalloc(1, sizeof *encoder);
    /* Early in a boot there are no random bytes yet. */
    uint64_t *run = &encoder->frame.run;
    if (getrandom(run, sizeof *run, GRND_NONBLOCK) != sizeof *run)
        *run = (uint64_t)clock_read(CLOCK_REALTIME) * UINT64_C(0x9e3779b97f4a7c15) +
               (uint64_t)getpid();
    encoder->zstd = xnonnull(ZSTD_createCCtx());
    run_header_write(&encoder->dictionary, header);
    encoder->header_length = encoder->dictionary.length;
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
    frame.body = encoder->body =
        array_reserve(encoder->body, &encoder->capacity, ZSTD_compressBound(content->length), 1);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel,
                           encoder->has_profile ? PROFILE_LEVEL : LEVEL);
    frame.length = ZSTD_compress2(encoder->zstd, encoder->body, encoder->capacity, content->data,
                                  content->length);
    /* With an output of ZSTD_compressBound bytes, only an allocation can fail. */
    if (ZSTD_isError(frame.length))
        out_of_memory();
    for (; copies > 0; copies--)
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

void encoder_heartbeat(const struct encoder *encoder, int64_t time, struct buffer *out)
{
    struct frame frame = frame_before_next(encoder, FRAME_HEARTBEAT, time);
    frame_write(out, &frame);
}

/*
 * zstd indexes a dictionary once, where it would index a prefix again for each snapshot. A leading
 * "7" is left out, since it could begin the magic number of zstd's own format for dictionaries.
 */
static void use_dictionary(struct encoder *encoder, size_t length)
{
    size_t skipped = MIN(strspn(encoder->dictionary.data, "7"), length);
    if (ZSTD_isError(ZSTD_CCtx_loadDictionary(encoder->zstd, encoder->dictionary.data + skipped,
                                              length - skipped)))
        out_of_memory();
}

void encoder_repeat(struct encoder *encoder, struct buffer *out)
{
    buffer_truncate(&encoder->dictionary, encoder->header_length);
    bool short_block = encoder->has_profile && encoder->frame.number == 1;
    if (!short_block)
        buffer_add_bytes(&encoder->dictionary, encoder->snapshot.data, encoder->snapshot.length);
    encoder->frame.block++;
    encoder->left = (short_block ? FIRST_PROFILED_BLOCK_SNAPSHOTS : BLOCK_SNAPSHOTS) - 1;
    struct frame header = encoder->frame;
    header.kind = FRAME_RUN_HEADER;
    /* The whole block is lost if its run header is, so the header is written twice. */
    use_dictionary(encoder, 0);
    add_frame(encoder, header, 2, out);
    use_dictionary(encoder, encoder->dictionary.length);
    add_frame(encoder, encoder->frame, 1, out);
}

static bool serialize(struct encoder *encoder, const struct snapshot *snapshot)
{
    buffer_truncate(&encoder->snapshot, 0);
    return snapshot_serialize(&encoder->snapshot, snapshot) &&
           encoder->snapshot.length <= FRAME_CONTENT_MAX - encoder->header_length;
}

static bool serialize_without_samples(struct encoder *encoder, const struct snapshot *snapshot)
{
    struct snapshot *copy = snapshot_copy(snapshot);
    copy->idle = snapshot_retain(snapshot->idle);
    snapshot_drop_profile(copy, "The profile of an interval exceeded a limit of recordings.");
    bool fits = serialize(encoder, copy);
    snapshot_release(copy);
    return fits;
}

void encoder_add(struct encoder *encoder, const struct snapshot *snapshot, struct buffer *out)
{
    encoder->frame = frame_before_next(encoder, FRAME_SNAPSHOT, snapshot->time);
    encoder->has_profile = snapshot->profile != NULL;
    if (!serialize(encoder, snapshot) &&
        !(snapshot->profile && serialize_without_samples(encoder, snapshot)))
        return;
    if (encoder->left == 0) {
        encoder_repeat(encoder, out);
        return;
    }
    encoder->left--;
    add_frame(encoder, encoder->frame, 1, out);
}
