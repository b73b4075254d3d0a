#include "view/column.h"

/* clang-format off */
static const struct column builtins[] = {
    {"pid",          "PID",     COLUMN_PID,     UNIT_PLAIN,    7, 80, .help = "Process id"},
    {"tid",          "TID",     COLUMN_TID,     UNIT_PLAIN,    7, 85, .help = "Thread id"},
    {"ppid",         "PPID",    COLUMN_PPID,    UNIT_PLAIN,    7, 12, .help = "The parent's process id"},
    {"user",         "USER",    COLUMN_USER,    UNIT_PLAIN,    8, 20, .help = "Effective user"},
    {"start_time",   "STARTED", COLUMN_START,   UNIT_DATE,     8, 11, .help = "When the task started"},
    {"cgroup",       "CGROUP",  COLUMN_CGROUP,  UNIT_PLAIN,   24, 15, .help = "Control group"},
    {"container",    "CONTAINER", COLUMN_CONTAINER, UNIT_PLAIN, 24, 16, .help = "The container's name, or else its short id"},
    {"program",      "PROGRAM", COLUMN_COMMAND, UNIT_PLAIN,   12, 99, .help = "The executable's name, or an interpreter's script; or the whole command line with -c", .is_program = true},
    {"command",      "COMMAND", COLUMN_COMMAND, UNIT_PLAIN,   12, 99, .help = "Command name, or the whole command line with -c"},
    {"processes",    "PROCS",   COLUMN_PROCESSES, UNIT_PLAIN,  6, 72, .help = "Number of processes that are summed in the row"},
    {"cpu_id",       "CPU",     COLUMN_CPU_ID,  UNIT_PLAIN,    4, 80, .help = "CPU number"},
    {"rss",          "RSS",     COLUMN_MEMORY,  UNIT_BYTES,    6, 25, .help = "Resident memory", .memory = MEMORY_RSS,
     .bad = "A value that keeps growing suggests a memory leak"},
    {"vsz",          "VSZ",     COLUMN_MEMORY,  UNIT_BYTES,    6, 10, .help = "Virtual memory", .memory = MEMORY_VSZ,
     .bad = "A large value is harmless by itself"},
    {"swap",         "SWAP",    COLUMN_MEMORY,  UNIT_BYTES,    6, 14, .help = "Swapped memory", .memory = MEMORY_SWAP,
     .bad = "A task waits for the disk whenever it touches memory that is swapped out"},
    {"bottleneck",   "BOTTLENECK", COLUMN_BOTTLENECK, UNIT_PLAIN, 12, 74, .help = "The largest loss of pipeline slots: frontend, speculation, memory or backend; or none if every loss is small"},
    {"topdown",      "TOP-DOWN", COLUMN_TOPDOWN, UNIT_PLAIN,   10, 73, .help = "The pipeline slots as a bar: F front end, S bad speculation, M memory, B the rest of the back end, R retiring"},
    {"history",      "HISTORY", COLUMN_HISTORY, UNIT_PLAIN,    8, 30, .help = "Chart of the sort column over time, newest at the right"},
};
/* clang-format on */

const struct column *column_builtin(size_t index)
{
    return index < COUNT_OF(builtins) ? &builtins[index] : NULL;
}

const struct column *column_find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (name_equal(builtins[i].name, name))
            return &builtins[i];
    return NULL;
}

bool column_suits(const struct column *column, enum grouping grouping)
{
    if (column->of_functions || grouping_is_functions(grouping))
        return column->of_functions && grouping_is_functions(grouping);
    switch (column->kind) {
    case COLUMN_TID:
        return grouping_spec(grouping)->kind == ENTITY_THREAD;
    case COLUMN_PROCESSES:
        return grouping_is_sums(grouping);
    case COLUMN_CPU_ID:
        return grouping_is_cpus(grouping);
    case COLUMN_COMMAND:
    case COLUMN_METRIC:
    case COLUMN_BOTTLENECK:
    case COLUMN_TOPDOWN:
    case COLUMN_HISTORY:
        return true;
    default:
        return grouping_is_tasks(grouping);
    }
}

unsigned column_unsuited(const struct column *column)
{
    unsigned groupings = 0;
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        groupings |= (unsigned)!column_suits(column, grouping) << grouping;
    return groupings;
}

const struct run_event *column_missing_event(const struct column *column, const struct run *run)
{
    return metric_missing_event(&column->metric, run);
}

static struct cell number(double value, bool known)
{
    return (struct cell){.value = {known ? value : 0, known ? 0 : QUALITY_UNDEFINED}};
}

struct line line_of_row(const struct row *row, enum grouping grouping)
{
    return (struct line){.row = row, .grouping = grouping, .counts = row->counts};
}

struct line line_of_total(const struct result *result)
{
    return (struct line){.label = "[total]", .counts = result->total};
}

struct line line_of_unattributed(const struct result *result)
{
    return (struct line){.label = "[unattributed]", .counts = result->unattributed};
}

struct line line_of_interrupts(const struct result *result)
{
    return (struct line){.label = "[interrupts]", .counts = result->interrupts};
}

/* A bar's value is the share of the slots that were lost. */
static struct cell topdown_cell(const struct column *column, const struct count *counts)
{
    struct topdown topdown = topdown_compute(&column->topdown, counts);
    struct cell cell = {.value.quality = topdown.quality};
    if (quality_known(topdown.quality) && column->kind == COLUMN_BOTTLENECK)
        cell.text = topdown_word(topdown.bottleneck);
    else if (quality_known(topdown.quality))
        cell.value.number = 100 - topdown.shares[SHARE_RETIRING];
    return cell;
}

struct cell column_cell(const struct column *column, const struct line *line, int64_t duration)
{
    static const struct entity no_entity = {
        .user = "", .cgroup_title = "", .container = "", .object = ""};
    const struct row *row = line->row;
    const struct entity *entity = row ? row->entity : &no_entity;
    uint64_t bytes = row ? row->memory.bytes[column->memory] : MEMORY_UNKNOWN;
    bool known = row && column_suits(column, line->grouping);
    /* A function's counts are not those of the run's events. */
    if (column->of_functions != grouping_is_functions(line->grouping) && !column_is_text(column))
        return number(0, false);
    switch (column->kind) {
    case COLUMN_PID:
        return number(entity->pid, known);
    case COLUMN_CPU_ID:
        return number(entity->cpu, known);
    case COLUMN_TID:
        return number(entity->tid, known);
    case COLUMN_PPID:
        return number(entity->ppid, known);
    case COLUMN_PROCESSES:
        return number(row ? row->processes : 0, known);
    case COLUMN_START:
        return number(clock_seconds(entity->start_time), known);
    case COLUMN_USER:
        return (struct cell){.text = entity->user};
    case COLUMN_CGROUP:
        return (struct cell){.text = entity->cgroup_title};
    case COLUMN_CONTAINER:
        return (struct cell){.text = entity->container};
    case COLUMN_COMMAND:
        if (row && column->is_program && entity_is_task(entity))
            return (struct cell){.text = entity->program};
        return (struct cell){.text = row ? entity->name : line->label};
    case COLUMN_OBJECT:
        return (struct cell){.text = entity->object};
    case COLUMN_SHARE:
        return (struct cell){.value = function_row_share(line->counts, column->count)};
    case COLUMN_WEIGHT:
    case COLUMN_SAMPLES:
        if (!row)
            break;
        return (struct cell){.value = {(double)row->counts[column->count].value,
                                       row->counts[column->count].quality}};
    case COLUMN_METRIC:
        return (struct cell){.value = metric_evaluate(&column->metric, line->counts, duration)};
    case COLUMN_MEMORY:
        return number((double)bytes, bytes != MEMORY_UNKNOWN);
    case COLUMN_BOTTLENECK:
    case COLUMN_TOPDOWN:
        return topdown_cell(column, line->counts);
    case COLUMN_HISTORY:
        break;
    }
    return number(0, false);
}

enum unit column_unit(const struct column *column, const struct line *line)
{
    if (column->kind != COLUMN_WEIGHT || !grouping_is_functions(line->grouping))
        return column->unit;
    return line->counts[FUNCTION_IN_NANOSECONDS].value ? UNIT_TIME : UNIT_EVENTS;
}

bool column_is_bad(const struct column *column, struct value value)
{
    return quality_known(value.quality) &&
           ((column->bad_below.set && value.number < column->bad_below.number) ||
            (column->bad_above.set && value.number > column->bad_above.number));
}

struct metric_history column_history(const struct column *column, struct target target)
{
    return (struct metric_history){
        .target = target,
        .metric = column->kind == COLUMN_METRIC ? &column->metric : NULL,
        .memory = column->memory,
        .low_is_bad = column->low_is_bad,
    };
}

static struct cell sort_key(const void *context, const struct row *row, enum grouping grouping,
                            int64_t duration)
{
    /* The losses come in the order in which they usually cost most, and "none" comes last. */
    static const double ranks[SHARES] = {
        [SHARE_MEMORY] = 4, [SHARE_BACKEND] = 3, [SHARE_FRONTEND] = 2, [SHARE_SPECULATION] = 1};
    const struct column *column = context;
    struct line line = line_of_row(row, grouping);
    if (column->kind != COLUMN_BOTTLENECK || grouping_is_functions(grouping))
        return column_cell(column, &line, duration);
    struct topdown topdown = topdown_compute(&column->topdown, row->counts);
    return (struct cell){.value = {ranks[topdown.bottleneck], topdown.quality}};
}

struct order column_order(const struct column *column, bool reverse, double min_cpu)
{
    bool text = column_is_text(column);
    return (struct order){sort_key, column, (text || column->low_is_bad) != reverse,
                          column->metric.ratio ? min_cpu : 0};
}
