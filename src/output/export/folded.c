/* --format folded: a line for each stack, as flamegraph.pl and many other tools read it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/output_format.h"
#include "util/alloc.h"
#include "util/unicode.h"

/* Each line repeats the names of its callers, so a small recording could print without end. */
enum { FOLDED_GIB_MAX = 1 };

struct folded_line {
    const struct entity *process;
    uint32_t stack;
    uint64_t weight;
    char *text; /* without the weight */
};

static bool is_blank(uint32_t character)
{
    return character == ' ' || character == 0xa0 || character == 0x1680 ||
           (character >= 0x2000 && character <= 0x200a) || character == 0x202f ||
           character == 0x205f || character == 0x3000;
}

/*
 * If a name ends in a blank and a number, flamegraph.pl takes that number for a second weight, so
 * the blank becomes `_`. Its blanks and digits are those of Unicode.
 */
static void add_name(struct buffer *out, const char *name)
{
    size_t blank = SIZE_MAX; /* the last one, if nothing but a number may follow it */
    for (name = *name ? name : FUNCTION_UNKNOWN; *name;) {
        uint32_t character = unicode_visible(unicode_next(&name));
        if (is_blank(character)) {
            blank = out->length;
            character = ' ';
        } else if (character < 0x80 && !strchr("0123456789.", (int)character)) {
            blank = SIZE_MAX;
        }
        unicode_add(out, character == ';' ? ':' : character);
    }
    if (blank != SIZE_MAX)
        out->data[blank] = '_';
}

/* Merges the samples that differ only in their task or source line. Returns the number of lines. */
static size_t gather_lines(struct folded_line *lines, const struct profile *profile)
{
    struct map indexes = {0};
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        const struct entity *process = entity_process(profile_task(profile, sample));
        uint64_t key = hash_mix(entity_label_hash(process, LABEL_PROGRAM), sample->stack);
        struct folded_line *line = &lines[map_index(&indexes, key, indexes.length)];
        *line =
            (struct folded_line){process, sample->stack, .weight = line->weight + sample->weight};
    }
    size_t length = indexes.length;
    map_free(&indexes, NULL);
    return length;
}

static bool is_too_long(const struct folded_line *lines, size_t length,
                        const struct profile *profile, char *const *names)
{
    size_t *stack_bytes = xcalloc(profile->frame_count, sizeof *stack_bytes);
    for (size_t i = 0; i < profile->frame_count; i++) {
        const struct stack_frame *frame = &profile->frames[i];
        stack_bytes[i] = (frame->caller == NO_FRAME ? 0 : stack_bytes[frame->caller]) +
                         strlen(names[frame->function]);
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < length; i++)
        bytes += strlen(lines[i].process->program) + stack_bytes[lines[i].stack];
    free(stack_bytes);
    return bytes > (uint64_t)FOLDED_GIB_MAX << 30;
}

static char *line_text(const struct folded_line *line, const struct profile *profile,
                       char *const *names, struct buffer *scratch)
{
    const char *stack[STACK_DEPTH_MAX];
    size_t depth = 0;
    for (uint32_t at = line->stack; at != NO_FRAME; at = profile->frames[at].caller)
        stack[depth++] = names[profile->frames[at].function];
    buffer_truncate(scratch, 0);
    add_name(scratch, line->process->program);
    while (depth > 0)
        buffer_add(scratch, stack[--depth]);
    return xstrdup(scratch->data);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct folded_line *)a)->text, ((const struct folded_line *)b)->text);
}

/* Functions of different objects can have the same name, so equal lines are merged once more. */
static void add_lines(struct buffer *out, struct folded_line *lines, size_t length)
{
    qsort(lines, length, sizeof *lines, by_text);
    for (size_t i = 0; i < length; i++) {
        if (i + 1 < length && by_text(&lines[i], &lines[i + 1]) == 0) {
            lines[i + 1].weight += lines[i].weight;
        } else {
            buffer_add(out, lines[i].text);
            buffer_format(out, " %" PRIu64 "\n", lines[i].weight);
        }
        free(lines[i].text);
    }
}

static bool write_profile(struct buffer *out, const struct profile_record *record,
                          struct error *error)
{
    const struct profile *profile = record->profile;
    struct buffer scratch = {0};
    char **names = xcalloc(profile->functions.length, sizeof *names); /* each after a `;` */
    for (size_t i = 0; i < profile->functions.length; i++) {
        buffer_truncate(&scratch, 0);
        buffer_add(&scratch, ";");
        add_name(&scratch, ((const struct entity *)profile->functions.items[i])->name);
        names[i] = xstrdup(scratch.data);
    }
    struct folded_line *lines = xcalloc(profile->sample_count + 1, sizeof *lines);
    size_t length = gather_lines(lines, profile);
    bool fits = !is_too_long(lines, length, profile, names);
    if (fits) {
        for (size_t i = 0; i < length; i++)
            lines[i].text = line_text(&lines[i], profile, names, &scratch);
        if (profile->info.lost_samples > 0)
            lines[length++] =
                (struct folded_line){.weight = profile->info.lost_weight,
                                     .text = xstrdup(FUNCTION_LOST ";" FUNCTION_LOST)};
        add_lines(out, lines, length);
    }
    for (size_t i = 0; i < profile->functions.length; i++)
        free(names[i]);
    free(names);
    free(lines);
    buffer_free(&scratch);
    return fits || error_fail(error,
                              "the folded stacks would exceed the limit of %d GiB. Fix: use "
                              "--format pprof, or choose fewer tasks with -F",
                              FOLDED_GIB_MAX);
}

const struct output_format output_format_folded = {"folded", MEDIUM_DATA,
                                                   .write_profile = write_profile};
