#include "app/cli/options.h"

#include <stdlib.h>
#include <string.h>

#include "app/source/ssh.h"
#include "collect/engine_select.h"
#include "config/interval.h"
#include "model/cumulative_counts.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/unicode.h"

void options_init(struct options *options, const struct command *command)
{
    *options = (struct options){
        .command = command,
        .engine = engine_name(0),
        .interval = INTERVAL_DEFAULT,
        .history = HISTORY_DEFAULT,
        .max_groups = CUMULATIVE_GROUPS_DEFAULT,
        .max_time = MINUTE,
        .warmup = 1,
        .view = {.min_cpu = 1,
                 .frequency = FREQUENCY_DEFAULT,
                 .grouping = command->grouping,
                 .default_columns = command->columns,
                 .ascii = !unicode_locale()},
        .format = output_format_at(0),
    };
    listen_address_parse(&options->listen, LISTEN_DEFAULT, &(struct error){0});
}

void options_free(struct options *options)
{
    scope_free(&options->scope);
    for (size_t i = 0; i < options->event_lists.length; i++)
        free(options->event_lists.items[i]);
    list_free(&options->event_lists);
    buffer_free(&options->columns);
    free(options->remote_options);
}

/* Returns NULL past the last value, and for an option that has no fixed set of values. */
static const char *choice_name(enum option_id id, size_t index)
{
    static const char *const colors[] = {"auto", "always", "never", NULL};
    switch (id) {
    case OPTION_ENGINE:
        return engine_name(index);
    case OPTION_FORMAT:
        return output_format_at(index) ? output_format_at(index)->name : NULL;
    case OPTION_COLOR:
        return colors[index];
    case OPTION_IF_EXISTS:
        return if_exists_name(index);
    case OPTION_GROUP_BY:
        return grouping_name(index);
    default:
        return NULL;
    }
}

static bool set_choice(struct options *options, enum option_id id, const char *text,
                       struct error *error)
{
    char names[128] = "";
    size_t index = 0;
    for (; choice_name(id, index) && !name_equal(text, choice_name(id, index)); index++)
        text_append(names, sizeof names, "%s%s", index ? ", " : "", choice_name(id, index));
    if (!choice_name(id, index))
        return error_usage(error, "'%s' is not one of %s", text, names);
    if (id == OPTION_ENGINE)
        options->engine = engine_name(index);
    else if (id == OPTION_FORMAT)
        options->format = output_format_at(index);
    else if (id == OPTION_COLOR)
        options->color = (enum color_choice)index;
    else if (id == OPTION_IF_EXISTS)
        options->writer.if_exists = (enum if_exists)index;
    else
        options->view.grouping = (enum grouping)index;
    return true;
}

static bool parse_count(const char *text, int max, uint64_t *number, struct error *error)
{
    return (text_to_unsigned(text, (uint64_t)max, number) && *number > 0) ||
           error_usage(error, "'%s' is not a whole number from 1 to %d", text, max);
}

/* Accepts "100M", "1.5 GiB", "64kb" or "65536". All units are powers of 1,024. */
static bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    static const char prefixes[] = "kKmMgGtT";
    double number;
    const char *unit = text_to_decimal(text, &number);
    unit = unit ? unit + strspn(unit, " ") : "?";
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        number *= (double)(UINT64_C(1024) << (prefix - prefixes) / 2 * 10);
        unit += 1 + (unit[1] == 'i');
    }
    if ((*unit && !name_equal(unit, "b")) || number < 1024 || number > 0x1p60)
        return error_usage(error, "'%s' is not a size of 1K or more, such as 100M or 2G", text);
    *bytes = (uint64_t)number;
    return true;
}

static bool parse_percent(const char *text, double *percent, struct error *error)
{
    const char *rest = text_to_decimal(text, percent);
    return (rest && (!*rest || strcmp(rest, "%") == 0)) ||
           error_usage(error, "'%s' is not a percentage such as 1 or 0.5", text);
}

static bool add_filter(char filter[FILTER_SIZE], const char *text, struct error *error)
{
    const char *blank = *filter ? " " : "";
    size_t length = strlen(filter) + strlen(blank) + strlen(text);
    text_append(filter, FILTER_SIZE, "%s%s", blank, text);
    return length < FILTER_SIZE ||
           error_usage(error, "the filter is too long: the limit is %d bytes", FILTER_SIZE - 1);
}

/* Only the first list's '+' decides whether the lists add to the screen's columns. */
static void add_columns(struct options *options, const char *list)
{
    bool first = !options->columns.data;
    buffer_format(&options->columns, "%s%s", first ? "" : ",", list + (!first && *list == '+'));
    options->view.columns = options->columns.data;
}

static bool parse_value(struct options *options, enum option_id id, const char *text,
                        struct error *error)
{
    uint64_t limit = 0;
    switch (id) {
    case OPTION_PID:
        return scope_add_pids(&options->scope, text, error);
    case OPTION_NAME:
        return scope_add_names(&options->scope, text, error);
    case OPTION_USER:
        return scope_add_users(&options->scope, text, error);
    case OPTION_CGROUP:
        return scope_add_cgroup(&options->scope, text, error);
    case OPTION_CPUS:
        return scope_add_cpus(&options->scope, text, error);
    case OPTION_DELAY:
        return interval_parse(text, &options->interval, error);
    case OPTION_ITERATIONS:
        return parse_count(text, INT32_MAX, &options->iterations, error);
    case OPTION_RUNS:
        return parse_count(text, INT32_MAX, &options->runs, error);
    case OPTION_WARMUP:
        return text_to_unsigned(text, INT32_MAX, &options->warmup) ||
               error_usage(error, "'%s' is not a whole number from 0 to %d", text, INT32_MAX);
    case OPTION_FAIL_ABOVE:
        return gates_parse(&options->gates, text, error);
    case OPTION_HISTORY:
    case OPTION_MAX_TIME:
        return clock_parse_duration(text, id == OPTION_HISTORY ? &options->history
                                                               : &options->max_time) ||
               error_usage(error, "'%s' is not a time such as 30s, 10m or 2h", text);
    case OPTION_HOST:
        options->host = text;
        return ssh_check_host(text, error);
    case OPTION_LISTEN:
        return listen_address_parse(&options->listen, text, error);
    case OPTION_MAX_GROUPS:
        return parse_count(text, CUMULATIVE_GROUPS_MAX, &options->max_groups, error);
    case OPTION_MAX_SIZE:
        return parse_size(text, &options->writer.max_size, error);
    case OPTION_KEEP:
        return parse_count(text, INT32_MAX, &options->writer.keep, error);
    case OPTION_FROM:
    case OPTION_TO:
        return time_spec_parse(id == OPTION_FROM ? &options->from : &options->to, text, error);
    case OPTION_MIN_CPU:
        return parse_percent(text, &options->view.min_cpu, error);
    case OPTION_FILTER:
        return add_filter(options->view.filter, text, error);
    case OPTION_FREQUENCY:
        return parse_count(text, FREQUENCY_MAX, &options->view.frequency, error);
    case OPTION_LIMIT:
        if (!parse_count(text, INT32_MAX, &limit, error))
            return false;
        options->view.limit = (size_t)limit;
        return true;
    default:
        return set_choice(options, id, text, error);
    }
}

static void set_flag(struct options *options, enum option_id id)
{
    struct view_options *view = &options->view;
    options->strict |= id == OPTION_STRICT;
    options->verify |= id == OPTION_VERIFY;
    options->full |= id == OPTION_FULL;
    options->diff |= id == OPTION_DIFF;
    view->reverse |= id == OPTION_REVERSE;
    view->idle |= id == OPTION_IDLE;
    view->cmdline |= id == OPTION_CMDLINE;
    view->ascii |= id == OPTION_ASCII;
    view->no_mouse |= id == OPTION_NO_MOUSE;
    view->totals |= id == OPTION_SUMMARY;
    if (id == OPTION_THREADS)
        view->grouping = GROUP_THREAD;
    if (id == OPTION_HELP || id == OPTION_VERSION || id == OPTION_LIST_COLUMNS || id == OPTION_PLAN)
        options->info = id;
}

bool options_set(struct options *options, enum option_id id, const char *value, struct error *error)
{
    if (option_table[id].flags & IMPLIES_BATCH)
        options->batch = true;
    options->view.profile |=
        id == OPTION_PROFILE || id == OPTION_PROFILE_EVENT || id == OPTION_FREQUENCY;
    if (!value)
        set_flag(options, id);
    else if (id == OPTION_SORT)
        options->view.sort = value;
    else if (id == OPTION_SCREEN)
        options->view.screen = value;
    else if (id == OPTION_PROFILE_EVENT)
        options->view.profile_event = value;
    else if (id == OPTION_CONFIG)
        options->config = value;
    else if (id == OPTION_EVENTS_DB)
        options->events_db = value;
    else if (id == OPTION_CPU_MODEL)
        options->cpu_model = value;
    else if (id == OPTION_PREPARE)
        options->prepare = value;
    else if (id == OPTION_RECORD)
        options->record = value;
    else if (id == OPTION_REMOTE_PMCTOP)
        options->remote_pmctop = value;
    else if (id == OPTION_OUTPUT)
        options->output = strcmp(value, "-") == 0 ? NULL : value;
    else if (id == OPTION_EVENTS)
        list_add(&options->event_lists, xstrdup(value));
    else if (id == OPTION_COLUMNS)
        add_columns(options, value);
    else if (!parse_value(options, id, value, error))
        return error_context(error, "--%s", option_table[id].name);
    options->view.profile |= grouping_is_functions(options->view.grouping);
    return true;
}

bool options_check_for_command(const struct options *options, struct error *error)
{
    const struct command *command = options->command;
    bool has_records = output_format_has_records(options->format);
    bool has_reports = output_format_has_reports(options->format);
    bool prints_once = command->print || options->info == OPTION_PLAN;
    if (command->check && !command->check(options, error))
        return false;
    if (command->prints_report && options->format->write_profile)
        return error_usage(
            error,
            "--format: a report cannot be printed as %s. Fix: pmctop replay FILE --format %s",
            options->format->name, options->format->name);
    /* Other output that is printed once exists as a table and as JSON: the formats with both. */
    return (command->prints_report ? has_reports : has_records && (has_reports || !prints_once)) ||
           error_usage(error, "--format: this output cannot be printed as %s",
                       options->format->name);
}

const char *options_allowed_choice(const struct options *options, enum option_id id, size_t index)
{
    const char *name;
    for (size_t i = 0; (name = choice_name(id, i)); i++) {
        struct options changed = *options;
        struct error ignored;
        set_choice(&changed, id, name, &ignored);
        if (options_check_for_command(&changed, &ignored) && index-- == 0)
            break;
    }
    return name;
}

void options_describe(struct buffer *out, const struct command *command, enum option_id id)
{
    struct options options;
    options_init(&options, command);
    const char *usual = choice_name(id, id == OPTION_GROUP_BY ? command->grouping : 0);
    const char *name;
    buffer_add(out, option_table[id].help);
    for (size_t i = 0; (name = options_allowed_choice(&options, id, i)); i++) {
        const char *joint = options_allowed_choice(&options, id, i + 1) ? "," : " or";
        buffer_format(out, "%s %s%s", i ? joint : "", name,
                      strcmp(name, usual) == 0 ? " (default)" : "");
    }
}

const char *options_filter_warning(const struct options *options)
{
    uint64_t number;
    return options->view.profile && !command_reads_recording(options->command) &&
                   text_to_unsigned(options->view.filter, UINT64_MAX, &number)
               ? "-F is a filter here. To set the rate of sampling, use --frequency."
               : NULL;
}

bool options_record_to_stdout(const struct options *options)
{
    return options->record && strcmp(options->record, "-") == 0;
}
