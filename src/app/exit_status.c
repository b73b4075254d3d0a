#include "app/exit_status.h"

#include <unistd.h>

#include "app/message.h"

int status_report(const struct error *error, bool launches)
{
    message("%s", error->message);
    if (error->kind == ERROR_USAGE)
        return EXIT_USAGE;
    return launches ? EXIT_PMCTOP_FAILED : EXIT_FAILURE;
}
