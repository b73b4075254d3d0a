#include "app/record/history_saver.h"

#include <stdlib.h>
#include <unistd.h>

#include "app/message.h"
#include "app/record/recorder.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/slow_lookup.h"
#include "util/text.h"
#include "view/value_format.h"

#define CLOSE_PATIENCE (3 * SECOND)

struct saving {
    struct slow_lookup head;
    struct run_header header;
    int64_t span;
    char told[NOTICE_SIZE];
    size_t length;
    struct snapshot *snapshots[]; /* the oldest first */
};

static void choose_name(char *name, size_t size, int64_t time)
{
    char stamp[CLOCK_TEXT_SIZE];
    clock_format_stamp(stamp, time);
    text_format(name, size, "pmctop-%s.pmc", stamp);
    for (unsigned attempt = 2; access(name, F_OK) == 0; attempt++)
        text_format(name, size, "pmctop-%s-%u.pmc", stamp, attempt);
}

static void save(struct slow_lookup *head)
{
    struct saving *saving = (struct saving *)head;
    const struct snapshot *first = saving->snapshots[0];
    char name[2 * CLOCK_TEXT_SIZE];
    char span[FORMAT_SIZE];
    struct recorder recorder = {0};
    struct error error;
    struct error closing;
    choose_name(name, sizeof name, saving->snapshots[saving->length - 1]->time);
    bool done =
        recorder_open(&recorder, name, &(struct file_writer_options){0}, &saving->header, &error) &&
        recorder_begin(&recorder, MAX(first->time - first->duration, 0), &error);
    for (size_t i = 0; done && i < saving->length; i++)
        done = recorder_add(&recorder, saving->snapshots[i], &error);
    bool closed = recorder_close(&recorder, &closing);
    format_span(span, saving->span);
    if (done && closed)
        text_format(saving->told, NOTICE_SIZE, "Saved %s. To open it: pmctop replay %s", span,
                    name);
    else
        text_copy(saving->told, NOTICE_SIZE, done ? closing.message : error.message);
}

static void destroy(struct slow_lookup *head)
{
    struct saving *saving = (struct saving *)head;
    for (size_t i = 0; i < saving->length; i++)
        snapshot_release(saving->snapshots[i]);
    free(saving);
}

const char *saver_start(struct saver *saver, const struct ring *ring,
                        const struct run_header *header)
{
    if (saver->saving)
        return "The last save still waits for the disk.";
    if (ring->length == 0)
        return "There is no history to save yet.";
    if (!saver->pool)
        saver->pool = lookup_pool_new(1, CAPABILITY_BIT(CAP_DAC_OVERRIDE));
    struct saving *saving =
        saver->pool ? xmalloc(sizeof *saving + ring->length * sizeof saving->snapshots[0]) : NULL;
    if (!saving)
        return "Cannot save: out of memory.";
    *saving =
        (struct saving){{save, destroy, .key = 0}, *header, ring_span(ring), "", ring->length};
    for (size_t i = 0; i < ring->length; i++)
        saving->snapshots[i] = snapshot_retain(ring_at(ring, ring->length - 1 - i));
    saver->saving = lookup_submit(saver->pool, &saving->head) ? saving : NULL;
    return "Saving...";
}

bool saver_take_result(struct saver *saver, char told[NOTICE_SIZE])
{
    if (!saver->saving)
        return false;
    lookup_pool_start(saver->pool);
    if (!lookup_is_done(&saver->saving->head))
        return false;
    text_copy(told, NOTICE_SIZE, saver->saving->told);
    lookup_release(saver->pool, &saver->saving->head);
    saver->saving = NULL;
    return true;
}

void saver_close(struct saver *saver)
{
    char told[NOTICE_SIZE] = "the disk does not answer, so the saved history may be incomplete";
    if (saver->saving) {
        lookup_pool_wait(saver->pool, clock_read(CLOCK_MONOTONIC) + CLOSE_PATIENCE);
        saver_take_result(saver, told);
        message_if_writable("%s", told);
    }
    lookup_release(saver->pool, (struct slow_lookup *)saver->saving);
    lookup_pool_free(saver->pool);
}
