/* `pmctop replay`: shows a recording in the dashboard, or prints the recording as text. */
#include "app/session/batch_loop.h"
#include "app/session/dashboard_loop.h"

const struct command cmd_replay = {
    .name = "replay",
    .usage = "FILE",
    .summary = "Show a recording in the dashboard, or print it as text",
    .description =
        "Show the recording in FILE, which 'pmctop record' wrote. On a terminal, pmctop opens the "
        "dashboard, where the ? key lists all keys. If the output is not a terminal, pmctop prints "
        "text instead. If FILE is -, the recording comes from standard input.",
    .examples = "  pmctop replay night.pmc --from 04:00    Open the dashboard at 04:00\n"
                "  pmctop replay night.pmc --format csv    Convert the recording to CSV\n",
    .options = {TABLE_OPTIONS, BATCH_OPTIONS, OPTION_STRICT, OPTION_HISTORY, OPTION_NO_MOUSE,
                OPTION_FROM, OPTION_TO},
    .operand = OPERAND_INPUT_RECORDING,
    .max_operands = 1,
    .run = batch_loop_run,
    .run_dashboard = dashboard_loop_run,
};
