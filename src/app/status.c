#include "app/status.h"

#include <jansson.h>
#include <unistd.h>

#include "app/message.h"

int status_report(const struct error *error, bool launches)
{
    message("%s", error->message);
    if (error->kind == ERROR_USAGE)
        return EXIT_USAGE;
    return launches ? EXIT_PMCTOP_FAILED : EXIT_FAILURE;
}

/* Jansson only reads the event file, and so early there is nothing to undo. */
static void *allocate_or_exit(size_t size, bool launches)
{
    static const struct error shortage = {ERROR_FAILED, "--events-db: out of memory"};
    void *memory = malloc(size);
    if (!memory)
        _exit(status_report(&shortage, launches));
    return memory;
}

/* There are two, since Jansson passes its allocator no context. */
static void *allocate_alone(size_t size)
{
    return allocate_or_exit(size, false);
}

static void *allocate_for_launch(size_t size)
{
    return allocate_or_exit(size, true);
}

void status_guard_jansson(bool launches)
{
    json_set_alloc_funcs(launches ? allocate_for_launch : allocate_alone, free);
}
