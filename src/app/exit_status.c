#include "app/exit_status.h"

#include "app/message.h"
#include "util/debug_log.h"

int exit_status_report(const struct error *error, bool has_workload)
{
    message("%s", error->message);
    if (error->kind == ERROR_USAGE)
        return EXIT_USAGE;
    if (error->kind == ERROR_GATE)
        return EXIT_GATE;
    if (error->kind == ERROR_OF_COMMAND)
        return error->status;
    return has_workload ? EXIT_PMCTOP_FAILED : EXIT_FAILURE;
}

int exit_status_report_no_memory(bool has_workload)
{
    return exit_status_report(&(struct error){ERROR_FAILED, .message = "out of memory"},
                              has_workload);
}

int exit_status_log(int status)
{
    debug_log("exit status: %d", status);
    return status;
}
