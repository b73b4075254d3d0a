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

#define CLOSE_TIMEOUT (3 * SECOND)

struct save_job {
    struct slow_lookup head;
    struct run_header header;
    int64_t span;
    char result[NOTICE_SIZE];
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
    struct save_job *job = (struct save_job *)head;
    const struct snapshot *first = job->snapshots[0];
    char name[2 * CLOCK_TEXT_SIZE];
    char span[FORMAT_SIZE];
    struct recorder recorder = {0};
    struct error error;
    struct error closing;
    choose_name(name, sizeof name, job->snapshots[job->length - 1]->time);
    bool ok =
        recorder_open(&recorder, name, &(struct file_writer_options){0}, &job->header, &error) &&
        recorder_begin(&recorder, MAX(first->time - first->duration, 0), &error);
    for (size_t i = 0; ok && i < job->length; i++)
        ok = recorder_add(&recorder, job->snapshots[i], &error);
    bool closed = recorder_close(&recorder, &closing);
    format_duration(span, job->span);
    if (ok && closed)
        text_format(job->result, NOTICE_SIZE, "Saved %s. To open it: pmctop replay %s", span, name);
    else
        text_copy(job->result, NOTICE_SIZE, ok ? closing.message : error.message);
}

static void destroy(struct slow_lookup *head)
{
    struct save_job *job = (struct save_job *)head;
    for (size_t i = 0; i < job->length; i++)
        snapshot_release(job->snapshots[i]);
    free(job);
}

const char *history_saver_start(struct history_saver *saver, const struct ring *ring,
                                const struct run_header *header)
{
    if (saver->job)
        return "The last save still waits for the disk.";
    if (ring->length == 0)
        return "There is no history to save yet.";
    if (!saver->pool)
        saver->pool = lookup_pool_new(1, CAPABILITY_BIT(CAP_DAC_OVERRIDE));
    struct save_job *job = xmalloc(sizeof *job + ring->length * sizeof job->snapshots[0]);
    *job = (struct save_job){{save, destroy, .key = 0}, *header, ring_span(ring), "", ring->length};
    for (size_t i = 0; i < ring->length; i++)
        job->snapshots[i] = snapshot_retain(ring_at(ring, ring->length - 1 - i));
    saver->job = lookup_submit(saver->pool, &job->head) ? job : NULL;
    return "Saving...";
}

bool history_saver_take_result(struct history_saver *saver, char result[NOTICE_SIZE])
{
    if (!saver->job)
        return false;
    lookup_pool_start(saver->pool);
    if (!lookup_is_done(&saver->job->head))
        return false;
    text_copy(result, NOTICE_SIZE, saver->job->result);
    lookup_release(saver->pool, &saver->job->head);
    saver->job = NULL;
    return true;
}

void history_saver_close(struct history_saver *saver)
{
    char result[NOTICE_SIZE] = "the disk does not answer, so the saved history may be incomplete";
    if (saver->job) {
        lookup_pool_wait(saver->pool, clock_read(CLOCK_MONOTONIC) + CLOSE_TIMEOUT);
        history_saver_take_result(saver, result);
        message_if_writable("%s", result);
    }
    lookup_release(saver->pool, (struct slow_lookup *)saver->job);
    lookup_pool_free(saver->pool);
}
