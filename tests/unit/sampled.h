/* Gives made-up snapshots profiles, and reads profiles as folded stacks. */
#pragma once

#include "data/profile_builder.h"
#include "output/output_format.h"
#include "unit.h"

static inline struct profile_builder sampling_of(const char *event)
{
    struct profile_builder builder;
    struct profile_info info = {.frequency = FREQUENCY_DEFAULT, .duration = SECOND};
    text_copy(info.event, sizeof info.event, event);
    profile_builder_init(&builder, &info);
    return builder;
}

/* Adds one sample, whose stack is like "main/parse/read". */
static inline void add_stack(struct profile_builder *builder, struct entity *task,
                             const char *stack, uint64_t weight)
{
    struct profile_sample sample = {profile_builder_task(builder, task), NO_FRAME, .count = 1,
                                    .weight = weight};
    for (char name[64]; text_next_item(&stack, "/", name, sizeof name);) {
        struct entity *function = entity_new_function(name, "a.out");
        sample.stack = profile_builder_frame(builder, sample.stack, function);
        entity_release(function);
    }
    profile_builder_add(builder, sample);
}

/* An interval in which the process "app" has one sample. */
static inline struct snapshot *sampled_snapshot(const char *event, const char *stack,
                                                uint64_t weight)
{
    struct snapshot *snapshot = fake_snapshot();
    struct profile_builder builder = sampling_of(event);
    add_stack(&builder, fake_row(snapshot, 7, "app", 50, 1, 1)->entity, stack, weight);
    snapshot->profile = profile_builder_finish(&builder);
    return snapshot;
}

static inline bool write_folded(struct buffer *out, const struct profile *profile,
                                struct error *error)
{
    size_t format = 0;
    while (strcmp(output_format_at(format)->name, "folded") != 0)
        format++;
    buffer_add(out, "");
    return output_format_at(format)->write_profile(out, &(struct profile_record){profile, 0},
                                                   error);
}

#define assert_folded(profile, expected)                                  \
    do {                                                                  \
        struct buffer folded_ = {0};                                      \
        assert_true(write_folded(&folded_, profile, &(struct error){0})); \
        assert_string_equal(folded_.data, expected);                      \
        buffer_free(&folded_);                                            \
    } while (0)
