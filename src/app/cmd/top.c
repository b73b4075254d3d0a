/* pmctop without a subcommand: counts now, and shows the dashboard or prints text. */
#include "app/session/batch_loop.h"
#include "app/session/dashboard_loop.h"

const struct command cmd_top = {
    .name = "",
    .usage = "[-- COMMAND...]",
    .summary = "Show live counts in a dashboard, or print them as text with -b",
    .description = "pmctop is like top, but shows each process's CPU performance counters, such as "
                   "instructions per cycle (IPC) and cache misses. On a terminal it opens a "
                   "dashboard, where the ? key lists all keys. If the output is not a terminal, "
                   "pmctop prints text instead. If you give a COMMAND, pmctop runs that command "
                   "and counts only the command and its descendants.",
    .examples = "  pmctop -s ipc                 Show the processes with the lowest IPC first\n"
                "  pmctop -H --name postgres     Show each thread of postgres\n"
                "  pmctop --summary -- make      Run make, then print the totals of each process\n"
                "  pmctop --format json -n 10    Print ten intervals as JSON\n",
    .options = {COUNTING_OPTIONS, PROFILE_OPTIONS, TABLE_OPTIONS, BATCH_OPTIONS, OPTION_HISTORY,
                OPTION_NO_MOUSE, OPTION_HOST, OPTION_REMOTE_PMCTOP, OPTION_LIST_COLUMNS,
                OPTION_PLAN, OPTION_CPU_MODEL, OPTION_VERSION},
    .takes_workload = true,
    .run = batch_loop_run,
    .run_dashboard = dashboard_loop_run,
};
