/* What each option means. */
#include <string.h>

#include "app/cli/options.h"
#include "app/source/ssh.h"
#include "collect/engine.h"
#include "config/interval.h"
#include "model/cumulative_counts.h"
#include "util/text.h"

const char *options_choice(int id, size_t index)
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
    case 'g':
        return grouping_name(index);
    default:
        return NULL;
    }
}

static bool take_choice(struct options *options, int id, const char *text, struct error *error)
{
    char words[128] = "";
    size_t index = 0;
    for (; options_choice(id, index) && !name_equal(text, options_choice(id, index)); index++)
        text_append(words, sizeof words, "%s%s", index ? ", " : "", options_choice(id, index));
    if (!options_choice(id, index))
        return error_usage(error, "'%s' is not one of %s", text, words);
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

static bool take_count(const char *text, int most, uint64_t *number, struct error *error)
{
    return (text_to_unsigned(text, (uint64_t)most, number) && *number > 0) ||
           error_usage(error, "'%s' is not a whole number from 1 to %d", text, most);
}

/* "100M", "1.5 GiB", "64kb" or "65536", all in powers of 1,024 */
static bool take_size(const char *text, uint64_t *bytes, struct error *error)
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

/* Where the text of an option goes that is looked at later; NULL for any other. */
static const char **place_of(struct options *options, int id)
{
    switch (id) {
    case 's':
        return &options->view.sort;
    case 'S':
        return &options->view.screen;
    case OPTION_CONFIG:
        return &options->config;
    case OPTION_EVENTS_DB:
        return &options->events_db;
    case OPTION_RECORD:
        return &options->record;
    case OPTION_REMOTE_PMCTOP:
        return &options->remote_pmctop;
    default:
        return NULL;
    }
}

static bool take_view_value(struct view_options *view, int id, const char *text,
                            struct error *error)
{
    uint64_t number;
    if (id == OPTION_MIN_CPU) {
        const char *rest = text_to_decimal(text, &view->min_cpu);
        return (rest && (!*rest || strcmp(rest, "%") == 0)) ||
               error_usage(error, "'%s' is not a percentage such as 1 or 0.5", text);
    }
    if (id == 'F') {
        const char *blank = *view->filter ? " " : "";
        size_t length = strlen(view->filter) + strlen(blank) + strlen(text);
        text_append(view->filter, sizeof view->filter, "%s%s", blank, text);
        return length < FILTER_SIZE ||
               error_usage(error, "the filter is too long: the limit is %d bytes", FILTER_SIZE - 1);
    }
    if (!take_count(text, INT32_MAX, &number, error))
        return false;
    view->limit = (size_t)number;
    return true;
}

/* The first list decides whether they replace the screen's columns or add to those. */
static bool add_columns(struct options *options, const char *list, struct error *error)
{
    bool first = !options->columns.data;
    buffer_format(&options->columns, "%s%s", first ? "" : ",", list + (!first && *list == '+'));
    options->view.columns = options->columns.data;
    return !options->columns.failed || error_no_memory(error);
}

static bool take_value(struct options *options, int id, char *text, struct error *error)
{
    switch (id) {
    case 'p':
        return scope_add_pids(&options->scope, text, error);
    case OPTION_NAME:
        return scope_add_names(&options->scope, text, error);
    case 'u':
        return scope_add_users(&options->scope, text, error);
    case 'G':
        return scope_add_cgroup(&options->scope, text, error);
    case 'C':
        return scope_add_cpus(&options->scope, text, error);
    case 'e':
        return list_add(&options->event_lists, text) || error_no_memory(error);
    case OPTION_COLUMNS:
        return add_columns(options, text, error);
    case 'd':
        return interval_parse(text, &options->interval, error);
    case 'n':
        return take_count(text, INT32_MAX, &options->iterations, error);
    case OPTION_HISTORY:
        return clock_parse_duration(text, &options->history) ||
               error_usage(error, "'%s' is not a time such as 30s, 10m or 2h", text);
    case OPTION_HOST:
        options->host = text;
        return remote_check_host(text, error);
    case OPTION_LISTEN:
        return address_parse(&options->listen, text, error);
    case OPTION_MAX_GROUPS:
        return take_count(text, CUMULATIVE_GROUPS_MAX, &options->max_groups, error);
    case OPTION_MAX_SIZE:
        return take_size(text, &options->writer.max_size, error);
    case OPTION_KEEP:
        return take_count(text, INT32_MAX, &options->writer.keep, error);
    case OPTION_FROM:
    case OPTION_TO:
        return time_spec_parse(id == OPTION_FROM ? &options->from : &options->to, text, error);
    case OPTION_MIN_CPU:
    case 'F':
    case OPTION_LIMIT:
        return take_view_value(&options->view, id, text, error);
    case 'o':
        options->output = strcmp(text, "-") == 0 ? NULL : text;
        return true;
    default:
        return take_choice(options, id, text, error);
    }
}

static void take_flag(struct options *options, int id)
{
    struct view_options *view = &options->view;
    options->strict |= id == OPTION_STRICT;
    options->diff |= id == OPTION_DIFF;
    view->reverse |= id == 'r';
    if (id == 'H')
        view->grouping = GROUP_THREAD;
    view->idle |= id == 'i';
    view->cmdline |= id == 'c';
    view->ascii |= id == OPTION_ASCII;
    view->no_mouse |= id == OPTION_NO_MOUSE;
    view->totals |= id == OPTION_SUMMARY;
    if (id == 'h')
        options->errand = ERRAND_HELP;
    else if (id == 'V')
        options->errand = ERRAND_VERSION;
    else if (id == OPTION_LIST_COLUMNS)
        options->errand = ERRAND_LIST_COLUMNS;
    else if (id == OPTION_PLAN)
        options->errand = ERRAND_PLAN;
}

bool options_take(struct options *options, int id, char *text, struct error *error)
{
    options->batch |= id == 'b' || id == 'o' || id == OPTION_FORMAT || id == OPTION_SUMMARY;
    const char **place = place_of(options, id);
    if (place)
        *place = text;
    if (!text)
        take_flag(options, id);
    return !text || place || take_value(options, id, text, error);
}
