/*
 * --format pprof: the gzipped protocol buffer that pprof's profile.proto defines. The items of a
 * repeated field may lie anywhere in a message, so each is written when it is first needed.
 */
#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

#include "output/output_format.h"
#include "store/section.h"
#include "util/text.h"
#include "util/unicode.h"

/* The numbers of the fields, for each kind of message. */
enum {
    TOP_SAMPLE_TYPE = 1,
    TOP_SAMPLE = 2,
    TOP_MAPPING = 3,
    TOP_LOCATION = 4,
    TOP_FUNCTION = 5,
    TOP_STRING = 6,
    TOP_TIME = 9,
    TOP_DURATION = 10,
    TOP_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { TAG_KEY = 1, TAG_TEXT, TAG_NUMBER };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

struct pprof {
    struct buffer message;
    z_stream zlib;
    struct buffer *out;

    /* Each gives the index of an item that has been written. An id is that index plus 1. */
    struct map strings;
    struct map mappings;
    struct map functions;
    struct map locations;
};

static void add_number(struct buffer *message, unsigned field, uint64_t number)
{
    varint_write(message, field << 3);
    varint_write(message, number);
}

/* Adds a text, a message or packed numbers, and frees them. */
static void add_bytes(struct buffer *message, unsigned field, struct buffer *bytes)
{
    varint_write(message, field << 3 | 2);
    section_write_bytes(message, bytes);
}

/* Returns whether the key is new. */
static bool find_index(struct map *map, uint64_t key, uint64_t *index)
{
    size_t known = map->length;
    *index = map_index(map, key, known);
    return *index == known;
}

/* pprof prints names as they are, so they must have no control codes. */
static uint64_t string_index(struct pprof *pprof, const char *text)
{
    uint64_t index;
    if (find_index(&pprof->strings, text_hash(text), &index)) {
        struct buffer visible = {0};
        while (*text)
            unicode_add(&visible, unicode_visible(unicode_next(&text)));
        add_bytes(&pprof->message, TOP_STRING, &visible);
    }
    return index;
}

static uint64_t mapping_id(struct pprof *pprof, const char *object)
{
    uint64_t index;
    if (find_index(&pprof->mappings, text_hash(object), &index)) {
        struct buffer mapping = {0};
        add_number(&mapping, MAPPING_ID, index + 1);
        add_number(&mapping, MAPPING_FILE, string_index(pprof, object));
        add_number(&mapping, MAPPING_HAS_FUNCTIONS, 1);
        add_bytes(&pprof->message, TOP_MAPPING, &mapping);
    }
    return index + 1;
}

static uint64_t function_id(struct pprof *pprof, const struct entity *function, const char *source)
{
    uint64_t index;
    if (find_index(&pprof->functions, hash_mix(function->id, text_hash(source)), &index)) {
        struct buffer item = {0};
        add_number(&item, FUNCTION_ID, index + 1);
        add_number(&item, FUNCTION_NAME, string_index(pprof, function->name));
        add_number(&item, FUNCTION_FILE, string_index(pprof, source));
        add_bytes(&pprof->message, TOP_FUNCTION, &item);
    }
    return index + 1;
}

static uint64_t location_id(struct pprof *pprof, const struct entity *function, const char *source,
                            uint32_t line_number)
{
    uint64_t index;
    uint64_t id = function_id(pprof, function, source);
    if (find_index(&pprof->locations, id << 32 | line_number, &index)) {
        struct buffer location = {0};
        struct buffer line = {0};
        add_number(&line, LINE_FUNCTION, id);
        add_number(&line, LINE_NUMBER, line_number);
        add_number(&location, LOCATION_ID, index + 1);
        if (*function->object)
            add_number(&location, LOCATION_MAPPING, mapping_id(pprof, function->object));
        add_bytes(&location, LOCATION_LINE, &line);
        add_bytes(&pprof->message, TOP_LOCATION, &location);
    }
    return index + 1;
}

static void add_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
    struct buffer type = {0};
    add_number(&type, TYPE_NAME, string_index(pprof, name));
    add_number(&type, TYPE_UNIT, string_index(pprof, unit));
    add_bytes(&pprof->message, TOP_SAMPLE_TYPE, &type);
}

static void add_label(struct pprof *pprof, struct buffer *sample, const char *key, unsigned field,
                      uint64_t value)
{
    struct buffer label = {0};
    add_number(&label, TAG_KEY, string_index(pprof, key));
    add_number(&label, field, value);
    add_bytes(sample, SAMPLE_LABEL, &label);
}

/* `task` is NULL for lost samples. */
static void add_sample(struct pprof *pprof, const struct entity *task, struct buffer *locations,
                       uint64_t count, uint64_t weight)
{
    struct buffer sample = {0};
    add_bytes(&sample, SAMPLE_LOCATIONS, locations);
    add_number(&sample, SAMPLE_VALUE, count);
    add_number(&sample, SAMPLE_VALUE, weight);
    if (task) {
        const char *program = entity_process(task)->program;
        add_label(pprof, &sample, "program", TAG_TEXT, string_index(pprof, program));
        add_label(pprof, &sample, "thread", TAG_TEXT, string_index(pprof, task->name));
    }
    /* Merged tasks have no numbers. */
    if (task && task->pid)
        add_label(pprof, &sample, "pid", TAG_NUMBER, (uint64_t)task->pid);
    if (task && task->tid)
        add_label(pprof, &sample, "tid", TAG_NUMBER, (uint64_t)task->tid);
    add_bytes(&pprof->message, TOP_SAMPLE, &sample);
}

/* Moves the message so far to the output. `flush` is Z_FINISH at the end. */
static void compress_message(struct pprof *pprof, int flush)
{
    unsigned char block[1 << 14];
    pprof->zlib.next_in = (const unsigned char *)pprof->message.data;
    pprof->zlib.avail_in = (unsigned)pprof->message.length;
    do {
        pprof->zlib.next_out = block;
        pprof->zlib.avail_out = sizeof block;
        deflate(&pprof->zlib, flush);
        buffer_add_bytes(pprof->out, (char *)block, sizeof block - pprof->zlib.avail_out);
    } while (pprof->zlib.avail_out == 0);
    buffer_truncate(&pprof->message, 0);
}

static bool is_program(const char *object)
{
    return *object && *object != '[' && !strstr(object, ".so");
}

/* pprof takes the first mapping for the program. The stack of a thread begins in a library, so this
 * is the program of the heaviest stack that has one. */
static void add_main_mapping(struct pprof *pprof, const struct profile *profile)
{
    const char *program = NULL;
    uint64_t heaviest = 0;
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        for (uint32_t at = sample->stack; at != NO_FRAME && sample->weight > heaviest;
             at = profile->frames[at].caller)
            if (is_program(profile_function(profile, at)->object)) {
                program = profile_function(profile, at)->object;
                heaviest = sample->weight;
            }
    }
    if (program)
        mapping_id(pprof, program);
}

static void add_samples(struct pprof *pprof, const struct profile *profile)
{
    struct buffer locations = {0};
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct profile_sample *sample = &profile->samples[i];
        for (uint32_t at = sample->stack; at != NO_FRAME; at = profile->frames[at].caller) {
            uint32_t line = at == sample->stack ? sample->line : 0;
            const char *source = line ? profile->sources.items[sample->source] : "";
            varint_write(&locations,
                         location_id(pprof, profile_function(profile, at), source, line));
        }
        add_sample(pprof, profile_task(profile, sample), &locations, sample->count, sample->weight);
        compress_message(pprof, Z_NO_FLUSH);
    }
    if (profile->info.lost_samples > 0) {
        struct entity *lost = entity_new_function(FUNCTION_LOST, "");
        varint_write(&locations, location_id(pprof, lost, "", 0));
        add_sample(pprof, NULL, &locations, profile->info.lost_samples, profile->info.lost_weight);
        entity_release(lost);
    }
}

static bool write_profile(struct buffer *out, const struct profile_record *record,
                          struct error *error)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    const struct profile_info *info = &record->profile->info;
    struct pprof pprof = {.out = out};
    if (deflateInit2(&pprof.zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_fail(error, "cannot compress the profile: out of memory");
    /* The first string must be empty, and pprof shows the last type unless told otherwise. */
    string_index(&pprof, "");
    add_sample_type(&pprof, "samples", "count");
    add_sample_type(&pprof, info->event, info->in_nanoseconds ? "nanoseconds" : "count");
    add_number(&pprof.message, TOP_TIME, (uint64_t)record->start);
    add_number(&pprof.message, TOP_DURATION, (uint64_t)info->duration);
    if (info->notice[0])
        add_number(&pprof.message, TOP_COMMENT, string_index(&pprof, info->notice));
    add_main_mapping(&pprof, record->profile);
    add_samples(&pprof, record->profile);
    compress_message(&pprof, Z_FINISH);
    deflateEnd(&pprof.zlib);
    buffer_free(&pprof.message);
    struct map *maps[] = {&pprof.strings, &pprof.mappings, &pprof.functions, &pprof.locations};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i], NULL);
    return true;
}

const struct output_format output_format_pprof = {"pprof", MEDIUM_DATA,
                                                  .write_profile = write_profile, .binary = true};
