#include "app/cli/option_table.h"

#include <string.h>

#include "util/macros.h"

enum {
    WATCH = 1 << VERB_WATCH,
    RECORD = 1 << VERB_RECORD,
    REPLAY = 1 << VERB_REPLAY,
    REPORT = 1 << VERB_REPORT,
    SERVE = 1 << VERB_SERVE,
    DOCTOR = 1 << VERB_DOCTOR,
    EVENTS = 1 << VERB_EVENTS,

    ALL = (1 << VERBS) - 1,
    COUNTING = WATCH | RECORD | SERVE,
    SHOWING = WATCH | RECORD | REPLAY,
    THERE = FOR_THE_HOST,
};

/* clang-format off */
static const struct subcommand subcommands[VERBS] = {
    [VERB_WATCH] = {"", "[-- COMMAND...]", "The dashboard, or text with -b", 0, 0},
    [VERB_RECORD] = {"record", "FILE [-- COMMAND...]", "Write a recording; - is standard output", 1, 1},
    [VERB_REPLAY] = {"replay", "FILE", "The dashboard or text, from a recording", 1, 1},
    [VERB_REPORT] = {"report", "FILE [FILE]", "What happened in one; or with --diff, two", 1, 2},
    [VERB_SERVE] = {"serve", "", "Export sums by command, user or cgroup", 0, 0},
    [VERB_DOCTOR] = {"doctor", "", "What can be counted, why not, and the fix", 0, 0},
    [VERB_EVENTS] = {"events", "[PATTERN]", "The events of this CPU", 0, 1},
};

static const struct option_spec specs[] = {
    {.help = "What to count"},
    {'p', "pid", "LIST", COUNTING | THERE, "Only these processes, with their threads"},
    {OPTION_NAME, "name", "LIST", COUNTING | THERE, "Only processes with these names, now or later"},
    {'u', "user", "USER", COUNTING | THERE, "Only this user's processes; repeat it for more"},
    {'G', "cgroup", "PATH", COUNTING | THERE, "Only this cgroup and those below it; repeatable"},
    {'C', "cpus", "LIST", COUNTING | THERE, "Only work on these CPUs, such as 0-3,8"},
    {'e', "events", "LIST", COUNTING | REPLAY | REPORT | EVENTS | THERE, "These events too; NAME=EVENT binds a name"},
    {OPTION_EVENTS_DB, "events-db", "FILE", COUNTING | EVENTS | THERE, "Take names of events from Intel's perfmon JSON"},
    {'d', "delay", "TIME", COUNTING | THERE, "The interval: 2, 0.5, 250ms, 1m (default 1s)"},
    {'n', "iterations", "N", SHOWING, "Stop after N intervals"},
    {OPTION_ENGINE, "engine", "NAME", COUNTING | EVENTS | THERE, "auto (default), bpf, papi, perf or proc"},
    {OPTION_STRICT, "strict", NULL, COUNTING | REPLAY | DOCTOR, "Fail if a named event cannot be counted"},
    {OPTION_HISTORY, "history", "TIME", WATCH | REPLAY, "How much history to keep (default 10m)"},
    {OPTION_HOST, "host", "[USER@]HOST", WATCH | RECORD, "Count on that machine, over ssh"},
    {OPTION_REMOTE_PMCTOP, "remote-pmctop", "CMD", WATCH | RECORD, "What starts pmctop there, as 'sudo -n pmctop'"},
    {.help = "What to show"},
    {'s', "sort", "COLUMN", SHOWING | REPORT, "Worst first (default the screen's; in a report, cpu)"},
    {'r', "reverse", NULL, SHOWING | REPORT, "Reverse the order"},
    {OPTION_MIN_CPU, "min-cpu", "PERCENT", SHOWING | REPORT, "By a ratio, sort tasks below this last (default 1)"},
    {'F', "filter", "TEXT", SHOWING | REPORT, "Only matching rows: a b, a|b, !a, pid:N, user:U"},
    {'g', "group-by", "WHAT", SHOWING | REPORT | SERVE, "process, thread, command, user, cgroup or cpu"},
    {'H', "threads", NULL, SHOWING | REPORT, "The same as --group-by thread"},
    {'S', "screen", "NAME", COUNTING | REPLAY | REPORT | EVENTS, "overview, cache, cycles, branches, tlb, scheduler, memory"},
    {OPTION_CONFIG, "config", "FILE", ALL, "Formulas and screens, in place of the usual files"},
    {OPTION_COLUMNS, "columns", "LIST", COUNTING | REPLAY | REPORT | EVENTS, "These columns; +LIST adds to the usual ones"},
    {'i', "idle", NULL, SHOWING, "Tasks that did not run too"},
    {'c', "cmdline", NULL, SHOWING | REPORT, "Whole command lines"},
    {OPTION_LIMIT, "limit", "N", SHOWING | REPORT, "Only the first N rows"},
    {OPTION_ASCII, "ascii", NULL, SHOWING | REPORT | EVENTS, "Draw with ASCII characters only"},
    {OPTION_COLOR, "color", "WHEN", SHOWING, "auto (default), always or never"},
    {OPTION_NO_MOUSE, "no-mouse", NULL, WATCH | REPLAY, "Leave the mouse to the terminal, to select text"},
    {.help = "Text output"},
    {'b', "batch", NULL, SHOWING, "Print text; the default without a terminal"},
    {OPTION_FORMAT, "format", "FORMAT", SHOWING | REPORT | DOCTOR | EVENTS, "table (default), csv or json"},
    {'o', "output", "FILE", SHOWING | REPORT | DOCTOR | EVENTS, "Write to FILE"},
    {OPTION_SUMMARY, "summary", NULL, SHOWING, "One report for the whole run, at its end"},
    {.help = "Recordings"},
    {OPTION_IF_EXISTS, "if-exists", "WHAT", RECORD | SERVE, "fail (default), append, archive or overwrite"},
    {OPTION_MAX_SIZE, "max-size", "SIZE", RECORD | SERVE, "Rotate the file at this size, such as 100M"},
    {OPTION_KEEP, "keep", "N", RECORD | SERVE, "Keep only N rotated files"},
    {OPTION_FROM, "from", "TIME", REPLAY | REPORT, "Start at 04:00, '2026-12-25 04:00', +30s or -5m"},
    {OPTION_TO, "to", "TIME", REPLAY | REPORT, "End at such a time"},
    {OPTION_DIFF, "diff", NULL, REPORT, "Compare two recordings: BEFORE AFTER"},
    {.help = "Prometheus"},
    {OPTION_LISTEN, "listen", "ADDRESS:PORT", SERVE, "Where to serve (default 127.0.0.1:9977)"},
    {OPTION_MAX_GROUPS, "max-groups", "N", SERVE, "Sum all but N groups as [other] (default 1000)"},
    {OPTION_RECORD, "record", "FILE", SERVE, "Write a recording too"},
    {.help = "Information"},
    {OPTION_LIST_COLUMNS, "list-columns", NULL, WATCH, "List the columns, screens and generic events"},
    {OPTION_PLAN, "plan", NULL, WATCH | EVENTS, "Show how the events would share counters"},
    {'h', "help", NULL, ALL, "Show this help"},
    {'V', "version", NULL, WATCH, "Show the version"},
};
/* clang-format on */

_Static_assert(COUNT_OF(specs) <= OPTIONS_MAX, "getopt's tables have room for all");

const struct subcommand *subcommand_at(enum verb verb)
{
    return &subcommands[verb];
}

enum verb subcommand_named(const char *name)
{
    enum verb verb = VERBS - 1;
    while (verb != VERB_WATCH && strcmp(subcommand_at(verb)->name, name) != 0)
        verb--;
    return verb;
}

const struct option_spec *option_at(size_t index)
{
    return index < COUNT_OF(specs) ? &specs[index] : NULL;
}
