/* The table of options. The parser, --help, completion and the manual page all read this table. */
#pragma once

/* In the order of --help. Each row has the end of the option's id, and a struct option_spec. */
/* clang-format off */
#define OPTION_ROWS(X) \
    X(PID, 'p', "pid", "LIST", "Count only the processes with these PIDs", SCOPE_OPTION | REMOTE_OPTION, "What to count") \
    X(NAME, 0, "name", "LIST", "Count only processes whose command or program has one of these names, including processes that start later", SCOPE_OPTION | REMOTE_OPTION) \
    X(USER, 'u', "user", "LIST", "Count only the processes of these users", SCOPE_OPTION | REMOTE_OPTION) \
    X(CGROUP, 'G', "cgroup", "PATH", "Count only processes in this cgroup or below it. Repeat the option for several cgroups", SCOPE_OPTION | REMOTE_OPTION) \
    X(CPUS, 'C', "cpus", "LIST", "Count only the work done on these CPUs, as in 0-3,8", SCOPE_OPTION | REMOTE_OPTION) \
    X(EVENTS, 'e', "events", "LIST", "Add a column for each of these events, as in cycles,branch-misses or sched:sched_switch. The events of a group, as in {a,b}, are counted at the same time. To give an event your own name, write NAME=EVENT, as in bm=branch-misses", REMOTE_OPTION) \
    X(EVENTS_DB, 0, "events-db", "FILE", "Read more event names from one of Intel's perfmon JSON files", REMOTE_OPTION | SINGLE_OPTION) \
    X(DELAY, 'd', "delay", "TIME", "Read the counters at this interval, such as 2, 0.5, 250ms or 1m (default 1s)", REMOTE_OPTION) \
    X(ITERATIONS, 'n', "iterations", "N", "Stop after N intervals") \
    X(ENGINE, 0, "engine", "NAME", "Choose how pmctop gets its counts from the kernel:", REMOTE_OPTION) \
    X(STRICT, 0, "strict", NULL, "Fail, instead of warning, if an event that you asked for cannot be counted") \
    X(HISTORY, 0, "history", "TIME", "Keep this much history for the dashboard's charts and for rewinding (default 10m)") \
    X(HOST, 0, "host", "[USER@]HOST", "Watch another machine, over ssh. That machine needs pmctop too", SINGLE_OPTION) \
    X(REMOTE_PMCTOP, 0, "remote-pmctop", "CMD", "With --host, start pmctop on the other machine with this command, such as 'sudo -n pmctop'") \
    X(PROFILE, 0, "profile", NULL, "Sample the call stacks of all that is counted, from the start", REMOTE_OPTION, "Profiles") \
    X(PROFILE_EVENT, 0, "profile-event", "EVENT", "Sample this event, such as cache-misses or page-faults (default cycles, or CPU time without hardware counters). Implies --profile", REMOTE_OPTION | SINGLE_OPTION) \
    X(FREQUENCY, 0, "frequency", "HZ", "Take this many samples in a second on each busy CPU (default 99, and 999 for compare). Implies --profile", REMOTE_OPTION) \
    X(SORT, 's', "sort", "COLUMN", "Sort by this column, with the worst value first. For most columns that is the highest value, but for IPC it is the lowest", SINGLE_OPTION, "What to show") \
    X(REVERSE, 'r', "reverse", NULL, "Reverse the sort order") \
    X(MIN_CPU, 0, "min-cpu", "PERCENT", "Ratios such as IPC are unreliable for nearly idle processes. So when you sort by a ratio, rows that use less than PERCENT of a CPU go to the bottom (default 1)") \
    X(FILTER, 'F', "filter", "TEXT", "Show only rows that contain TEXT. 'foo bar' shows rows with both words. 'foo|bar' shows rows with either word. '!foo' hides rows that contain foo. 'pid:42' shows the row with that PID. 'user:root' shows the rows of that user. 'program:a.py' and 'container:web' work likewise. 'object:libc' shows the functions of that library. 'cpu>5' and 'rss>=1G' compare a column. 're:^kworker' is a regular expression") \
    X(GROUP_BY, 'g', "group-by", "WHAT", "Group counts by", SINGLE_OPTION) \
    X(THREADS, 'H', "threads", NULL, "Show one row for each thread, like -g thread") \
    X(SCREEN, 'S', "screen", "NAME", "Use a ready-made set of columns: overview, topdown, cache, cycles, branches, tlb, scheduler, time or memory", SINGLE_OPTION) \
    X(CONFIG, 0, "config", "FILE", "Read FILE instead of the usual configuration files", GLOBAL_OPTION | SINGLE_OPTION) \
    X(COLUMNS, 0, "columns", "LIST", "Use these columns. A list that starts with +, as in +rss,swap, adds to the usual columns") \
    X(IDLE, 'i', "idle", NULL, "Also show processes that did not run in the interval") \
    X(CMDLINE, 'c', "cmdline", NULL, "Show whole command lines instead of short names") \
    X(LIMIT, 0, "limit", "N", "Show only the first N rows") \
    X(ASCII, 0, "ascii", NULL, "Draw with ASCII characters only") \
    X(COLOR, 0, "color", "WHEN", "When to use colour:") \
    X(NO_MOUSE, 0, "no-mouse", NULL, "Ignore the mouse, so that you can select text") \
    X(BATCH, 'b', "batch", NULL, "Print each interval as text, with no dashboard", IMPLIES_BATCH, "Text output") \
    X(FORMAT, 0, "format", "FORMAT", "Print as", IMPLIES_BATCH) \
    X(OUTPUT, 'o', "output", "FILE", "Write the text to FILE instead of standard output", IMPLIES_BATCH) \
    X(SUMMARY, 0, "summary", NULL, "Print only the totals of the whole run, at its end", IMPLIES_BATCH) \
    X(IF_EXISTS, 0, "if-exists", "WHAT", "What to do if the recording file already exists:", 0, "Recordings") \
    X(MAX_SIZE, 0, "max-size", "SIZE", "Start a new file whenever the recording file reaches this size, such as 100M") \
    X(KEEP, 0, "keep", "N", "With --max-size, keep the current file and the N files before it, and delete older files") \
    X(FROM, 0, "from", "TIME", "Skip the part of the recording before this time, such as 04:00 or '2026-12-25 04:00'. +30s means 30 seconds after the recording starts, and -5m means 5 minutes before it ends") \
    X(TO, 0, "to", "TIME", "Skip the part of the recording after this time, written as for --from") \
    X(FULL, 0, "full", NULL, "Print every section of a report, as JSON and HTML always do") \
    X(DIFF, 0, "diff", NULL, "Compare two recordings, given in the order BEFORE AFTER", 0, "Comparisons") \
    X(FAIL_ABOVE, 0, "fail-above", "LIMITS", "Exit with 3 if a measure rose by more than its limit, beyond the noise. A limit is MEASURE=PERCENT, as in cpu_time=5,page-faults=1. A measure is wall_time, cpu_time, peak_rss or an event") \
    X(RUNS, 0, "runs", "N", "Run each command N times, however clear the answer is") \
    X(MAX_TIME, 0, "max-time", "TIME", "Stop after this time even if the answer is not clear, but not before 3 runs (default 1m)") \
    X(WARMUP, 0, "warmup", "N", "First run each command N times without measuring it (default 1)") \
    X(PREPARE, 0, "prepare", "COMMAND", "Run this shell command before each run, without measuring it", SINGLE_OPTION) \
    X(LISTEN, 0, "listen", "ADDRESS:PORT", "Serve on this address (default 127.0.0.1:9977)", SINGLE_OPTION, "Serving metrics to Prometheus") \
    X(MAX_GROUPS, 0, "max-groups", "N", "Export separate counts for at most N groups of -g (default 1000). The counts of all others are added together under the name [other]") \
    X(RECORD, 0, "record", "FILE", "Also save a recording in FILE while serving", SINGLE_OPTION) \
    X(LIST_COLUMNS, 0, "list-columns", NULL, "List the available columns, screens and events", 0, "Information") \
    X(PLAN, 0, "plan", NULL, "List the events that the chosen columns need, and say whether the CPU can count those events at the same time. A CPU can count only a few events at once") \
    X(CPU_MODEL, 0, "cpu-model", "ID", "With --plan or the events command, answer for another CPU, such as GenuineIntel-6-8F, AuthenticAMD-25-11 or 0x410fd4f0", SINGLE_OPTION) \
    X(VERIFY, 0, "verify", NULL, "Check each hardware column on loads whose counts are known. This takes less than a minute") \
    X(HELP, 'h', "help", NULL, "Show this help", GLOBAL_OPTION) \
    X(VERSION, 'V', "version", NULL, "Show the version of pmctop")
/* clang-format on */

#define OPTION_ID(id, ...) OPTION_##id,
enum option_id { OPTION_NONE, OPTION_ROWS(OPTION_ID) OPTION_COUNT, OPTION_FIRST = OPTION_NONE + 1 };

/* Lists of options that several commands accept. A command may name an option twice. */
#define COLUMN_OPTIONS OPTION_EVENTS, OPTION_SCREEN, OPTION_COLUMNS
#define COUNTING_OPTIONS                                                              \
    COLUMN_OPTIONS, OPTION_PID, OPTION_NAME, OPTION_USER, OPTION_CGROUP, OPTION_CPUS, \
        OPTION_EVENTS_DB, OPTION_DELAY, OPTION_ENGINE, OPTION_STRICT
#define TABLE_OPTIONS                                                                            \
    COLUMN_OPTIONS, OPTION_SORT, OPTION_REVERSE, OPTION_MIN_CPU, OPTION_FILTER, OPTION_GROUP_BY, \
        OPTION_THREADS, OPTION_CMDLINE, OPTION_LIMIT, OPTION_ASCII, OPTION_FORMAT, OPTION_OUTPUT
#define PROFILE_OPTIONS OPTION_PROFILE, OPTION_PROFILE_EVENT, OPTION_FREQUENCY
#define BATCH_OPTIONS OPTION_ITERATIONS, OPTION_IDLE, OPTION_COLOR, OPTION_BATCH, OPTION_SUMMARY
#define ROTATION_OPTIONS OPTION_IF_EXISTS, OPTION_MAX_SIZE, OPTION_KEEP

enum option_flag {
    GLOBAL_OPTION = 1 << 0, /* every command accepts the option */
    SCOPE_OPTION = 1 << 1,  /* the option selects the work that is counted */
    REMOTE_OPTION = 1 << 2, /* with --host, the option goes to the remote pmctop */
    SINGLE_OPTION = 1 << 3, /* users may expect repeats to add up, so a repeat gets a warning */
    IMPLIES_BATCH = 1 << 4,
};

struct option_spec {
    char letter; /* 0 if the option has only a long name */
    const char *name;
    const char *argument; /* NULL if the option takes no value */
    const char *help;     /* options_describe appends the values, if there is a fixed set */
    unsigned flags;
    const char *heading; /* set on the first option of each section of --help */
};

extern const struct option_spec option_table[OPTION_COUNT];
