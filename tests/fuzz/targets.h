/* The fuzz targets. Each gives any bytes to one of pmctop's parsers, and checks the result. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/profile/unwinder_client.h"
#include "config/cpu_table.h"
#include "data/cgroup_name.h"
#include "event/papi_presets.h"
#include "metric/formula_parser.h"
#include "output/report/report.h"
#include "store/encoder.h"
#include "store/profile_serializer.h"
#include "store/snapshot_format.h"
#include "store/snapshot_parser.h"
#include "store/time_range.h"
#include "system/cgroup_paths.h"
#include "system/cpu_load.h"
#include "system/kallsyms.h"
#include "system/proc_connector.h"
#include "system/process_identity.h"
#include "util/text.h"
#include "util/unicode.h"
#include "view/function_columns.h"

#include "target.h"
#ifdef HAVE_ELFUTILS
#include "symbol_targets.h"
#endif

static int file_of(struct input input, char path[32])
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(pwrite(fd, input.bytes, input.length, 0) == (ssize_t)input.length);
    text_format(path, 32, "/proc/self/fd/%d", fd);
    return fd;
}

static void check_outcome(bool done, const struct error *error)
{
    REQUIRE(done || (error->kind != ERROR_NONE && error->message[0]));
}

static void check_text(const struct buffer *text)
{
    for (const char *at = text->data; at && at < text->data + text->length;) {
        uint32_t character = unicode_next(&at);
        REQUIRE(character == '\n' || character == '\r' || !unicode_is_control(character));
    }
}

/* A machine that has no sysfs, with the definitions of a file or only the built-in ones. */
static const struct column_registry *registry_with(const struct config *config,
                                                   const struct run *recorded)
{
    static struct config builtin;
    static struct resolver resolver;
    static struct event_set events;
    static struct column_registry registry;
    struct error error;
    REQUIRE(builtin.files > 0 || config_load(&builtin, "/dev/null", &error));
    registry = (struct column_registry){config ? config : &builtin, &events};
    resolver = (struct resolver){.cores.devices = "/nonexistent", .recorded = recorded};
    registry_define_events(&resolver, registry.config);
    event_set_init(&events, &resolver);
    return &registry;
}

static void print_all(const struct model *model, struct view *view, struct buffer *text)
{
    struct result result = {0};
    for (size_t form = 0; form < (size_t)GROUPINGS + 2; form++) {
        view->options.grouping = form < GROUPINGS ? (enum grouping)form : GROUP_PROCESS;
        view->options.tree = form >= GROUPINGS;
        view->options.idle = view->options.totals = form % 2;
        struct query query = view_query(view);
        query_run(model, &query, &result);
        output_format_at(form % 3)->write(text, &(struct record){model, view, &result, true});
    }
    result_free(&result);
}

static void export_all(const struct profile *profile, struct buffer *text)
{
    const struct output_format *format;
    for (size_t i = 0; profile && (format = output_format_at(i)); i++) {
        struct buffer binary = {0};
        struct error error = {0};
        if (format->write_profile)
            check_outcome(format->write_profile(format->binary ? &binary : text,
                                                &(struct profile_record){profile, 0}, &error),
                          &error);
        buffer_free(&binary);
    }
}

static void report_on(struct side *side, struct reader *reader, struct view *view,
                      struct buffer *text)
{
    struct error error;
    struct result result = {0};
    struct result functions = {0};
    struct report report = {"it", view, side, &result, .analysed = {&view->cpu}};
    struct query query = view_query(view);
    query.totals = true;
    query.limit = 4;
    query_run(&side->summary.model, &query, &result);
    side->analysis.metrics[side->analysis.metric_count++] = &view->cpu.metric;
    for (side->analysis.length = 1; side->analysis.length <= result.length; side->analysis.length++)
        side->analysis.targets[side->analysis.length].entity =
            result.entries[side->analysis.length - 1].row->entity;
    side->analysis.finds_slowdowns = true;
    REQUIRE(analysis_run(&side->analysis, &side->summary, reader, &error));
    struct incidents incidents = incidents_find(&side->analysis.slowdowns);
    static struct report_charts charts;
    charts = (struct report_charts){0};
    REQUIRE(report_charts_fill(&charts, &incidents, &side->summary, reader, &error));
    query_run(&side->summary.model,
              &(struct query){GROUP_FUNCTION, .totals = true, .any_profile = true, .limit = 4,
                              .order = column_order(function_column_default_sort(), false, 0)},
              &functions);
    report.functions = functions.profile ? &functions : NULL;
    report.incidents = &incidents;
    report.full = side->summary.snapshots % 2;
    const struct output_format *format;
    for (size_t i = 0; (format = output_format_at(i)); i++) {
        if (!output_format_has_reports(format))
            continue;
        struct page page;
        page_init(&page, text, format, false);
        report.charts = page.writer->chart ? &charts : NULL;
        report_write(&page, &report);
    }
    incidents_free(&incidents);
    result_free(&functions);
    analysis_free(&side->analysis);
    result_free(&result);
}

static void fuzz_recording(struct input input)
{
    static struct view view;
    static struct run recorded;
    char path[32];
    struct error error = {0};
    struct buffer text = {0};
    struct reader *reader = reader_open_descriptor(file_of(input, path), false, "it");
    struct side *side = calloc(1, sizeof *side);
    REQUIRE(reader && side);
    bool done = reader_begin(reader, &error) == READ_DONE;
    if (done) {
        recorded = reader_header(reader)->run;
        const struct column_registry *registry = registry_with(NULL, &recorded);
        REQUIRE(view_init(&view, &(struct view_options){0}, MEDIUM_TABLE, registry, &error));
        reader_select(reader, registry->events);
        done = summary_run(&side->summary, reader, &error);
    }
    check_outcome(done, &error);
    if (done) {
        report_on(side, reader, &view, &text);
        print_all(&side->summary.model, &view, &text);
        export_all(model_totals(&side->summary.model)->profile, &text);
    }
    check_text(&text);
    buffer_free(&text);
    summary_free(&side->summary);
    free(side);
    reader_close(reader);
}

/* No random change passes the checksums, so here the input is the content of the frames. */
static void fuzz_content(struct input input)
{
    static struct run_header header;
    struct varint_reader in = {input.bytes, input.bytes + input.length, false};
    if (!run_header_read(&header, &in))
        return;
    struct snapshot_parser parser = {header.run.event_count, .events = header.run.event_count};
    struct encoder *encoder = encoder_new(&header);
    struct buffer frames = {0};
    int64_t time = 20000 * DAY;
    for (int i = 0; i < EVENTS_MAX; i++)
        parser.sources[i] = i;
    encoder_start(encoder, time, &frames);
    for (struct snapshot *snapshot;
         (snapshot = snapshot_parser_read(&parser, &in, &(int64_t){PARSED_BASE_MIB << 20}));
         snapshot_release(snapshot)) {
        snapshot->time = time += SECOND;
        encoder_add(encoder, snapshot, &frames);
    }
    fuzz_recording((struct input){frames.data, frames.length});
    buffer_free(&frames);
    encoder_free(encoder);
    snapshot_parser_free(&parser);
}

static struct profile *parse_profile(struct input input, const struct list *tasks)
{
    struct profile_parser parser = {0};
    struct varint_reader in = {input.bytes, input.bytes + input.length, false};
    struct profile *profile = profile_parser_read(&parser, &in, tasks, PARSED_BASE_MIB << 20);
    profile_parser_free(&parser);
    return profile;
}

/* The input is the section of a profile. Storing the profile again, or pruning it, keeps its sums.
 */
static void fuzz_profile(struct input input)
{
    struct snapshot *snapshot = snapshot_new(1);
    struct entity *process = entity_new_process(
        &(struct entity){.id = 1, .name = "a", .cmdline = "", .user = "", .cgroup = ""});
    struct entity *thread = NULL;
    void *items[] = {process, entity_update_thread(&thread, process, 2, 2, 0, "b"), process};
    struct list tasks = {items, COUNT_OF(items), 0};
    const struct profile *profile = snapshot->profile = parse_profile(input, &tasks);

    struct buffer bytes = {0};
    REQUIRE(profile_serialize(&bytes, profile, (uint32_t[]){1, 2}));
    struct profile *again = parse_profile((struct input){bytes.data, bytes.length}, &tasks);
    REQUIRE(again->weight == profile->weight && again->count == profile->count);
    REQUIRE(again->frame_count == profile->frame_count);
    REQUIRE(again->sample_count == profile->sample_count);

    struct profile_sum sum = {.max_bytes = 4096};
    profile_sum_add(&sum, snapshot, snapshot);
    REQUIRE(sum.builder.profile->weight == profile->weight);
    buffer_truncate(&bytes, 0);
    export_all(profile, &bytes);
    check_text(&bytes);
    profile_sum_free(&sum);
    buffer_free(&bytes);
    profile_release(again);
    entity_release(thread);
    entity_release(process);
    snapshot_release(snapshot);
}

static bool no_formulas(const void *context, size_t index, struct formula *formula)
{
    (void)context;
    (void)index;
    (void)formula;
    return false;
}

static void fuzz_formula(struct input input)
{
    struct error error = {0};
    struct metric metric;
    struct count counts[EVENTS_MAX];
    char text[FORMAT_SIZE];
    bool done = event_set_compile(registry_with(NULL, NULL)->events,
                                  &(struct formula){"f", input.bytes, "here", 0},
                                  &(struct formulas){no_formulas, NULL}, &metric, &error);
    check_outcome(done, &error);
    for (unsigned i = 0; done && i < EVENTS_MAX; i++)
        counts[i] = (struct count){i % 3 ? UINT64_MAX >> i : 0, i % 7 == 6 ? QUALITY_PARTIAL : 0};
    struct value value = done ? metric_evaluate(&metric, counts, SECOND) : (struct value){0};
    REQUIRE(__builtin_isfinite(value.number) &&
            (quality_known(value.quality) || value.number == 0));
    for (enum unit unit = UNIT_PLAIN; unit <= UNIT_BYTES; unit++)
        format_value(text, unit, value);
}

/* The sections of the input can change this CPU's events and thresholds. */
static void view_on_hybrid_cpu(struct config *config, struct view *view)
{
    static struct resolver resolver = {.cores.devices = "/nonexistent"};
    static struct event_set events;
    struct error error = {0};
    bool done =
        cpu_table_assume(config, "GenuineIntel-6-97", &resolver.cpu, &resolver.cores, &error);
    if (done)
        cpu_table_apply(config, &resolver.cpu);
    registry_define_events(&resolver, config);
    event_set_init(&events, &resolver);
    check_outcome(done && view_init(view, &(struct view_options){0}, MEDIUM_DASHBOARD,
                                    &(struct column_registry){config, &events}, &error),
                  &error);
}

static void fuzz_configuration(struct input input)
{
    static struct view view;
    char path[32];
    struct config config = {0};
    struct error error = {0};
    int fd = file_of(input, path);
    bool done = config_load(&config, path, &error);
    const struct column_registry *registry = registry_with(&config, NULL);
    check_outcome(
        done && config_check(registry, &error) &&
            view_init(&view, &(struct view_options){0}, MEDIUM_DASHBOARD, registry, &error),
        &error);
    if (done && error.kind == ERROR_NONE)
        view_on_hybrid_cpu(&config, &view);
    config_free(&config);
    close(fd);
}

static void fuzz_event_names(struct input input)
{
    struct error error = {0};
    struct event_set *events = registry_with(NULL, NULL)->events;
    bool done = event_set_parse(events, input.bytes, &error);
    check_outcome(done, &error);
    for (size_t i = 0; done && i < events->length; i++)
        REQUIRE(name_is_plain(events->events[i].name));
}

static void fuzz_event_file(struct input input)
{
    char path[32];
    struct perfmon file = {0};
    struct error error = {0};
    struct event event;
    int fd = file_of(input, path);
    bool done = perfmon_load(&file, path, input.length % 2, &error);
    check_outcome(done, &error);
    for (size_t i = 0; done && i < file.length; i++)
        perfmon_resolve(&file, file.events[i].name, &event);
    perfmon_free(&file);
    close(fd);
}

/* The input is also used as a process's name, and as a time. */
static void fuzz_filter(struct input input)
{
    struct filter filter = {0};
    struct time_spec when;
    struct error error = {0};
    const char *name = input.bytes + input.length / 2;
    struct entity *task = entity_new_process(&(struct entity){.id = 1,
                                                              .pid = 41,
                                                              .tid = 41,
                                                              .name = name,
                                                              .cmdline = "a b",
                                                              .user = "u",
                                                              .cgroup = name});
    text_copy(filter.text, sizeof filter.text, input.bytes);
    struct matcher *matcher = matcher_new(&filter, GROUP_PROCESS, 0);
    REQUIRE(matcher_test(matcher, &(struct row){.entity = task}) || !filter_is_empty(filter.text));
    matcher_free(matcher);
    entity_release(task);
    bool done = time_spec_parse(&when, input.bytes, &error);
    check_outcome(done, &error);
    if (done && when.kind >= TIME_SPEC_TIME_OF_DAY)
        REQUIRE(time_spec_resolve(&when, 20000 * DAY, 20001 * DAY, 20000 * DAY) > -DAY);
}

static void fuzz_proc(struct input input)
{
    struct procfs_stat stat;
    char text[IDENTITY_TEXT_SIZE];
    char unit[IDENTITY_TEXT_SIZE];
    REQUIRE(!procfs_parse_stat(input.bytes, &stat) || memchr(stat.name, '\0', sizeof stat.name));
    text_copy(text, sizeof text, input.bytes);
    const struct scope scope = {.cgroups = {"/a"}, .cgroup_count = input.length % 2};
    REQUIRE(!cgroup_paths_of_controller(text, "cpu", unit, sizeof unit) || strstr(text, unit));
    const char *cgroup = identity_parse_cgroup(text, &scope);
    cgroup_short_name(unit, cgroup);
    REQUIRE(strlen(unit) <= strlen(cgroup));
    struct machine_load load = cpu_load_parse(input.bytes);
    for (size_t i = 1; i < load.length; i++)
        REQUIRE(load.cpus[i - 1].cpu < load.cpus[i].cpu && load.cpus[i].cpu < SCOPE_CPUS_MAX);
    free(load.cpus);
}

/* The input is /proc/kallsyms, and also /proc/PID/maps. */
static void fuzz_addresses(struct input input)
{
    char *text = memcpy(malloc(input.length + 1), input.bytes, input.length + 1);
    FILE *file = fmemopen(text, input.length + 1, "r");
    struct kallsyms kernel = {0};
    struct address_space space = {0};
    struct mapped_range range;
    kallsyms_read(&kernel, file);
    fclose(file);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const struct entity *function = kallsyms_find(&kernel, strtoull(line, NULL, 16));
        REQUIRE(!function || !strchr(function->name, '\n'));
        if (!proc_maps_parse_code(line, &range))
            continue;
        address_space_add(&space,
                          (struct code_mapping){range.start, range.end, range.offset, 1, 0});
        const struct code_mapping *found = address_space_find(&space, range.start);
        REQUIRE(range.start >= range.end || (found && found->end == range.end));
    }
    address_space_free(&space);
    kallsyms_free(&kernel);
    free(text);
}

/* The input comes from an unwinder that a file has taken over. */
static void fuzz_replies(struct input input)
{
    static struct user_stack stack;
    struct code_files files = {0};
    /* No child of this process has the PID 1, so the client ends nothing. */
    struct unwinder_client client = {&files, .process = {1, -1, -1, NULL}, .generation = 1,
                                     .progress_at = clock_read(CLOCK_MONOTONIC)};
    buffer_add_bytes(&client.replies, input.bytes, input.length);
    while (unwinder_client_take(&client, 1, &stack) == UNWIND_DONE) {
        REQUIRE(stack.depth > 0 && stack.depth <= UNWIND_DEPTH_MAX &&
                (stack.source || !stack.line));
        for (size_t i = 0; i < stack.depth; i++)
            REQUIRE(!stack.functions[i] || strlen(stack.functions[i]->name) <= UNWIND_NAME_MAX);
    }
    unwinder_client_close(&client);
    code_files_free(&files);
}

static void fuzz_netlink(struct input input)
{
    struct change change;
    REQUIRE(!proc_connector_parse(input.bytes, input.length, &change) ||
            change.kind <= CHANGE_EXIT);
}

/* Each target has a folder of the same name in tests/fuzz/corpus. */
static const struct fuzz_target {
    const char *name;
    void (*run)(struct input input);
} targets[] = {
    {"recording", fuzz_recording},
    {"content", fuzz_content},
    {"formula", fuzz_formula},
    {"configuration", fuzz_configuration},
    {"event-names", fuzz_event_names},
    {"event-file", fuzz_event_file},
    {"filter", fuzz_filter},
    {"proc", fuzz_proc},
    {"addresses", fuzz_addresses},
    {"replies", fuzz_replies},
    {"netlink", fuzz_netlink},
    {"profile", fuzz_profile},
#ifdef HAVE_ELFUTILS
    {"elf", fuzz_elf},
    {"go-table", fuzz_go_table},
    {"expression", fuzz_expression},
    {"jit-map", fuzz_jit_map},
    {"unwinder-requests", fuzz_unwinder_requests},
#endif
};

static void run_target(const struct fuzz_target *target, const void *bytes, size_t length)
{
    char *copy = calloc(1, length + 1);
    REQUIRE(copy);
    target->run((struct input){memcpy(copy, bytes, length), length});
    free(copy);
}
