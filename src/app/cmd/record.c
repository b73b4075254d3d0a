/* `pmctop record`: counts now, and writes a recording. */
#include "app/session/batch_loop.h"

const struct command cmd_record = {
    .name = "record",
    .usage = "FILE [-- COMMAND...]",
    .summary = "Save the counts in a recording, to replay or summarise later",
    .description =
        "Save the counts of every interval in FILE, until you press Ctrl-C. If FILE is -, the "
        "recording goes to standard output. If you give a COMMAND, pmctop runs that command and "
        "records until the command ends. Add -b to print the counts as well.",
    .examples = "  pmctop record night.pmc -d 10      Record all processes every 10 seconds\n"
                "  pmctop record build.pmc -- make    Run make, and record its processes\n",
    .options = {COUNTING_OPTIONS, PROFILE_OPTIONS, TABLE_OPTIONS, BATCH_OPTIONS, ROTATION_OPTIONS,
                OPTION_HOST, OPTION_REMOTE_PMCTOP},
    .operand = OPERAND_OUTPUT_RECORDING,
    .max_operands = 1,
    .takes_workload = true,
    .run = batch_loop_run,
};
