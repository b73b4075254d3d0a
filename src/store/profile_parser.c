#include "store/profile_parser.h"

#include <stdlib.h>
#include <string.h>

#include "data/profile_builder.h"
#include "store/section.h"
#include "store/snapshot_format.h"
#include "util/alloc.h"
#include "util/text.h"

/* What a frame and a sample take in a builder. Repeated ones are charged too, as they take time. */
enum { FRAME_BYTES = 40, SAMPLE_BYTES = 64 };

struct parse_state {
    struct varint_reader columns[PROFILE_COLUMNS];
    bool failed;
    int64_t budget; /* of memory */
    struct list functions;
    struct list sources;
    struct profile_builder builder;
    uint32_t stack[STACK_DEPTH_MAX]; /* the frames of the last sample, from the outermost */
    size_t depth;
};

static bool has_failed(struct parse_state *state)
{
    for (size_t i = 0; i < PROFILE_COLUMNS; i++)
        state->failed |= state->columns[i].failed;
    return state->failed || state->budget < 0;
}

static void read_target(struct varint_reader *in, struct profile_target *target)
{
    const char *name = varint_read_text(in);
    uint64_t key = varint_read(in);
    bool subtree = varint_read(in) & 1;
    enum grouping grouping = 0;
    while (grouping < GROUPINGS && strcmp(grouping_name(grouping), name) != 0)
        grouping++;
    if (grouping < GROUPINGS && (grouping_is_tasks(grouping) || grouping_is_sums(grouping)))
        *target = key ? (struct profile_target){key, grouping, subtree} : *target;
    else
        in->failed |= key != 0;
}

static void read_info(struct varint_reader *in, struct profile_info *info)
{
    const char *event = varint_read_text(in);
    in->failed |= *event && !name_is_plain(event);
    text_copy(info->event, sizeof info->event, in->failed ? "" : event);
    text_copy(info->notice, sizeof info->notice, varint_read_text(in));
    read_target(in, &info->target);
    info->in_nanoseconds = varint_read(in) & 1;
    info->flags = (unsigned)varint_read(in) & (2 * PROFILE_MERGED - 1);
    info->frequency = (unsigned)varint_read_up_to(in, UINT32_MAX);
    info->duration = (int64_t)varint_read_up_to(in, STORED_DURATION_MAX);
    info->lost_samples = varint_read_up_to(in, INT64_MAX);
    info->lost_weight = varint_read_up_to(in, INT64_MAX);
}

/* `text` holds the text before this one, whose start this one shares. */
static void read_text(struct parse_state *state, char text[STORED_TEXT_MAX + 1])
{
    size_t shared =
        (size_t)varint_read_up_to(&state->columns[COLUMN_OF_NAME_NUMBERS], strlen(text));
    const char *rest = varint_read_text(&state->columns[COLUMN_OF_NAME_TEXTS]);
    state->failed |= shared + strlen(rest) > STORED_TEXT_MAX;
    text_copy(text + shared, STORED_TEXT_MAX + 1 - shared, rest);
}

static void add_function(struct parse_state *state, const struct profile_parser *parser,
                         const char *name, const char *object)
{
    struct entity *function = entity_new_function(name, object);
    struct entity *known = map_get(&parser->functions, function->id);
    state->budget -= (int64_t)function->bytes;
    list_add(&state->functions, entity_retain(known ? known : function));
    entity_release(function);
}

/* Reads the functions, or without a parser the source files. */
static void read_names(struct parse_state *state, const struct profile_parser *parser)
{
    char object[STORED_TEXT_MAX + 1] = "";
    char name[STORED_TEXT_MAX + 1] = "";
    for (uint64_t left;
         !has_failed(state) && (left = varint_read(&state->columns[COLUMN_OF_NAME_NUMBERS]));) {
        read_text(state, object);
        for (; left > 0 && !has_failed(state); left--) {
            read_text(state, name);
            if (parser) {
                add_function(state, parser, name, object);
            } else {
                list_add(&state->sources, xstrdup(name));
                state->budget -= 2 * (int64_t)strlen(name) + SAMPLE_BYTES;
            }
        }
    }
}

/* Returns the item whose number comes next in a column, or NULL. Numbers start at `first`. */
static void *read_item(struct parse_state *state, enum profile_column column,
                       const struct list *items, uint64_t first)
{
    uint64_t index = varint_read(&state->columns[column]) - first;
    state->failed |= index >= items->length || state->columns[column].failed;
    return state->failed ? NULL : items->items[index];
}

/* The builder merges any function, frame or sample that is stored twice. */
static uint32_t read_stack(struct parse_state *state)
{
    struct varint_reader *depths = &state->columns[COLUMN_OF_DEPTHS];
    state->depth -= (size_t)varint_read_up_to(depths, state->depth);
    size_t added = (size_t)varint_read_up_to(depths, STACK_DEPTH_MAX - state->depth);
    uint32_t frame = state->depth > 0 ? state->stack[state->depth - 1] : NO_FRAME;
    state->budget -= (int64_t)added * FRAME_BYTES;
    for (struct entity *function;
         added > 0 && (function = read_item(state, COLUMN_OF_STACKS, &state->functions, 0));
         added--)
        frame = state->stack[state->depth++] =
            profile_builder_frame(&state->builder, frame, function);
    state->failed |= frame == NO_FRAME;
    return frame;
}

static void read_sample(struct parse_state *state, const struct list *tasks, uint64_t period)
{
    struct varint_reader *columns = state->columns;
    const struct profile *profile = state->builder.profile;
    struct profile_sample sample = {.stack = read_stack(state)};
    struct entity *task = read_item(state, COLUMN_OF_TASKS, tasks, 1);
    sample.count = varint_read_up_to(&columns[COLUMN_OF_COUNTS], INT64_MAX - profile->count);
    sample.weight = varint_read_difference(&columns[COLUMN_OF_WEIGHTS], sample.count * period);
    sample.line = (uint32_t)varint_read_up_to(&columns[COLUMN_OF_LINES], UINT32_MAX);
    const char *source = sample.line ? read_item(state, COLUMN_OF_LINES, &state->sources, 0) : NULL;
    state->failed |= sample.weight > INT64_MAX - profile->weight;
    state->budget -= SAMPLE_BYTES;
    if (!task || has_failed(state))
        return;
    sample.task = profile_builder_task(&state->builder, task);
    sample.source = source ? profile_builder_source(&state->builder, source) : 0;
    profile_builder_add(&state->builder, sample);
}

static void remember_functions(struct profile_parser *parser, const struct profile *profile)
{
    profile_parser_free(parser);
    for (size_t i = 0; i < profile->functions.length; i++) {
        struct entity *function = profile->functions.items[i];
        map_put(&parser->functions, function->id, entity_retain(function));
    }
}

static void free_names(struct parse_state *state)
{
    for (size_t i = 0; i < state->functions.length; i++)
        entity_release(state->functions.items[i]);
    for (size_t i = 0; i < state->sources.length; i++)
        free(state->sources.items[i]);
    list_free(&state->functions);
    list_free(&state->sources);
}

struct profile *profile_parser_read(struct profile_parser *parser, struct varint_reader *in,
                                    const struct list *tasks, int64_t budget)
{
    struct parse_state state = {.budget = budget};
    struct profile_info info = {.flags = 0};
    read_info(in, &info);
    uint64_t samples = varint_read_up_to(in, info.flags & PROFILE_FAILED ? 0 : UINT64_MAX);
    uint64_t period = varint_read(in);
    for (size_t i = 0; i < PROFILE_COLUMNS; i++)
        state.columns[i] = section_read_bytes(in);
    read_names(&state, parser);
    read_names(&state, NULL);
    profile_builder_init(&state.builder, &info);
    for (; samples > 0 && !has_failed(&state); samples--)
        read_sample(&state, tasks, period);
    free_names(&state);
    struct profile *profile = profile_builder_finish(&state.builder);
    if (!has_failed(&state)) {
        remember_functions(parser, profile);
        return profile;
    }
    profile_release(profile);
    char notice[NOTICE_SIZE] = "The profile of an interval is damaged.";
    if (state.budget < 0)
        text_format(notice, sizeof notice,
                    "The profile of an interval needs more memory than any real one would: the "
                    "limit is %d MiB, plus %d times its size in the file.",
                    PARSED_BASE_MIB, PARSED_PER_BYTE);
    return profile_new_dropped(&info, notice);
}

void profile_parser_free(struct profile_parser *parser)
{
    map_free(&parser->functions, entity_release_value);
}
