#include "app/record/history_save.h"

#include <stdlib.h>
#include <unistd.h>

#include "app/record/recorder.h"
#include "util/alloc.h"
#include "util/text.h"
#include "view/value_format.h"

struct history_save {
    struct save_job base;
    struct run_header header;
    int64_t span;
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
    struct history_save *job = (struct history_save *)head;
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
    for (size_t i = 0; ok && i < job->length; i++) {
        struct snapshot *snapshot = snapshot_unpack(job->snapshots[i]);
        ok = recorder_add(&recorder, snapshot, &error);
        snapshot_release(snapshot);
    }
    bool closed = recorder_close(&recorder, &closing);
    format_duration(span, job->span);
    if (ok && closed)
        text_format(job->base.result, NOTICE_SIZE, "Saved %s. To open it: pmctop replay %s", span,
                    name);
    else
        text_copy(job->base.result, NOTICE_SIZE, ok ? closing.message : error.message);
}

static void destroy(struct slow_lookup *head)
{
    struct history_save *job = (struct history_save *)head;
    for (size_t i = 0; i < job->length; i++)
        snapshot_release(job->snapshots[i]);
    free(job);
}

struct save_job *history_save_new(const struct ring *ring, const struct run_header *header)
{
    struct history_save *job = xmalloc(sizeof *job + ring->length * sizeof job->snapshots[0]);
    *job = (struct history_save){
        {.head = {save, destroy, .key = 0}}, *header, ring_span(ring), ring->length};
    for (size_t i = 0; i < ring->length; i++)
        job->snapshots[i] = snapshot_retain(ring_at(ring, ring->length - 1 - i));
    return &job->base;
}
