#include "store/profile_serializer.h"

#include <stdlib.h>
#include <string.h>

#include "store/section.h"
#include "store/snapshot_format.h"
#include "util/alloc.h"

/* A function or a source file, with its index in the profile. */
struct name {
    const char *object;
    const char *text;
    uint32_t index;
};

struct serializer {
    const struct profile *profile;
    struct buffer columns[PROFILE_COLUMNS];
    uint32_t *function_numbers; /* by the index in the profile, the place in the stored list */
    uint32_t *source_numbers;
    bool exceeds_limit;
};

static void write_info(struct buffer *out, const struct profile_info *info)
{
    varint_write_text(out, info->event);
    varint_write_text(out, info->notice);
    varint_write_text(out, grouping_name(info->target.grouping));
    const uint64_t fields[] = {info->target.key,   info->target.subtree, info->in_nanoseconds,
                               info->flags,        info->frequency,      (uint64_t)info->duration,
                               info->lost_samples, info->lost_weight};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        varint_write(out, fields[i]);
}

static int by_name(const void *left, const void *right)
{
    const struct name *a = left;
    const struct name *b = right;
    int order = strcmp(a->object, b->object);
    return order != 0 ? order : strcmp(a->text, b->text);
}

/* Leaves out the start that the text shares with the one before it. */
static void write_text(struct serializer *serializer, const char *text, const char *before)
{
    size_t shared = 0;
    while (text[shared] && text[shared] == before[shared])
        shared++;
    varint_write(&serializer->columns[COLUMN_OF_NAME_NUMBERS], shared);
    varint_write_text(&serializer->columns[COLUMN_OF_NAME_TEXTS], text + shared);
    serializer->exceeds_limit |= strlen(text) > STORED_TEXT_MAX;
}

/* Writes the names in sorted order, and returns the number that each of them got. */
static uint32_t *write_names(struct serializer *serializer, const struct list *items,
                             bool functions)
{
    struct buffer *counts = &serializer->columns[COLUMN_OF_NAME_NUMBERS];
    struct name *names = xcalloc(items->length, sizeof *names);
    uint32_t *numbers = xcalloc(items->length, sizeof *numbers);
    for (uint32_t i = 0; i < items->length; i++) {
        const struct entity *function = functions ? items->items[i] : NULL;
        names[i] = function ? (struct name){function->object, function->name, i}
                            : (struct name){"", items->items[i], i};
    }
    qsort(names, items->length, sizeof *names, by_name);
    for (uint32_t i = 0, end = 0; i < items->length; i++) {
        if (i == end) {
            while (end < items->length && strcmp(names[end].object, names[i].object) == 0)
                end++;
            varint_write(counts, end - i);
            write_text(serializer, names[i].object, i ? names[i - 1].object : "");
        }
        write_text(serializer, names[i].text, i ? names[i - 1].text : "");
        numbers[names[i].index] = i;
    }
    varint_write(counts, 0);
    free(names);
    return numbers;
}

/* Returns each frame's place in a walk of the call tree that visits a caller before its callees. */
static uint32_t *order_frames(const struct profile *profile)
{
    uint32_t *places = xcalloc(profile->frame_count, sizeof *places);
    uint32_t *next = xcalloc(profile->frame_count, sizeof *next);
    /* First `next` counts the frames below each frame. Then it has the place of the next callee. */
    for (size_t i = profile->frame_count; i-- > 0;)
        if (profile->frames[i].caller != NO_FRAME)
            next[profile->frames[i].caller] += next[i] + 1;
    for (uint32_t i = 0, next_outermost = 0; i < profile->frame_count; i++) {
        uint32_t caller = profile->frames[i].caller;
        uint32_t *place = caller == NO_FRAME ? &next_outermost : &next[caller];
        places[i] = *place;
        *place += next[i] + 1;
        next[i] = places[i] + 1;
    }
    free(next);
    return places;
}

static int by_place(const void *left, const void *right, void *context)
{
    const struct profile_sample *a = left;
    const struct profile_sample *b = right;
    const uint32_t *places = context;
    if (a->stack != b->stack)
        return COMPARE(places[a->stack], places[b->stack]);
    return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->line, b->line);
}

/* The frames of a stack, from the outermost. */
struct stack {
    uint32_t frames[STACK_DEPTH_MAX];
    size_t depth;
};

/* Writes how a stack differs from the `last` one, which it then replaces. */
static void write_stack(struct serializer *serializer, uint32_t innermost, struct stack *last)
{
    const struct stack_frame *frames = serializer->profile->frames;
    struct buffer *out = &serializer->columns[COLUMN_OF_STACKS];
    uint32_t added[STACK_DEPTH_MAX];
    size_t count = 0;
    size_t kept = last->depth;
    /* A caller's index is below that of its callees, so both stacks are walked only once. */
    for (uint32_t at = innermost;; at = frames[at].caller) {
        while (kept > 0 && (at == NO_FRAME || last->frames[kept - 1] > at))
            kept--;
        if (at == NO_FRAME || (kept > 0 && last->frames[kept - 1] == at))
            break;
        added[count++] = at;
    }
    varint_write(&serializer->columns[COLUMN_OF_DEPTHS], last->depth - kept);
    varint_write(&serializer->columns[COLUMN_OF_DEPTHS], count);
    for (last->depth = kept; count > 0;) {
        uint32_t frame = added[--count];
        varint_write(out, serializer->function_numbers[frames[frame].function]);
        last->frames[last->depth++] = frame;
    }
}

static void write_samples(struct serializer *serializer, const uint32_t *task_numbers,
                          uint64_t period)
{
    const struct profile *profile = serializer->profile;
    struct buffer *columns = serializer->columns;
    struct profile_sample *samples = xcalloc(profile->sample_count, sizeof *samples);
    uint32_t *places = order_frames(profile);
    struct stack last = {.depth = 0};
    for (size_t i = 0; i < profile->sample_count; i++)
        samples[i] = profile->samples[i];
    qsort_r(samples, profile->sample_count, sizeof *samples, by_place, places);
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &samples[i];
        write_stack(serializer, sample->stack, &last);
        varint_write(&columns[COLUMN_OF_TASKS], task_numbers[sample->task]);
        varint_write(&columns[COLUMN_OF_COUNTS], sample->count);
        varint_write_difference(&columns[COLUMN_OF_WEIGHTS], sample->weight,
                                sample->count * period);
        varint_write(&columns[COLUMN_OF_LINES], sample->line);
        if (sample->line)
            varint_write(&columns[COLUMN_OF_LINES], serializer->source_numbers[sample->source]);
    }
    free(places);
    free(samples);
}

bool profile_serialize(struct buffer *out, const struct profile *profile,
                       const uint32_t *task_numbers)
{
    const struct profile_info *info = &profile->info;
    struct serializer serializer = {.profile = profile};
    uint64_t period = profile->count ? profile->weight / profile->count : 0;
    serializer.function_numbers = write_names(&serializer, &profile->functions, true);
    serializer.source_numbers = write_names(&serializer, &profile->sources, false);
    write_samples(&serializer, task_numbers, period);
    write_info(out, info);
    varint_write(out, profile->sample_count);
    varint_write(out, period);
    for (size_t i = 0; i < PROFILE_COLUMNS; i++)
        section_write_bytes(out, &serializer.columns[i]);
    free(serializer.function_numbers);
    free(serializer.source_numbers);
    return !serializer.exceeds_limit && info->duration <= STORED_DURATION_MAX &&
           (profile->count | profile->weight | info->lost_samples | info->lost_weight) <= INT64_MAX;
}
