#include "event/tracepoints.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Opens a file of tracefs, or returns NULL and sets errno. Some systems mount only debugfs. */
static FILE *open_file(const char *file)
{
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    FILE *stream = NULL;
    for (size_t i = 0; i < COUNT_OF(mounts) && !stream && (i == 0 || errno == ENOENT); i++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s/%s", mounts[i], file);
        stream = fopen(path, "re");
    }
    return stream;
}

static bool check_no_shortage(struct error *error)
{
    return !error_is_shortage(errno) || error_system(error, "cannot read tracefs");
}

const char *tracepoint_obstacle(void)
{
    FILE *list = open_file("available_events");
    if (list) {
        fclose(list);
        return NULL;
    }
    if (error_is_shortage(errno))
        return strerror(errno);
    if (errno == ENOENT)
        return "tracefs is not mounted" REASON_FIX
               "sudo mount -t tracefs tracefs /sys/kernel/tracing)";
    if (errno == EACCES && geteuid() != 0)
        return "this user may not read tracefs" REASON_FIX "run pmctop with sudo)";
    return "tracefs is closed even to root, as by lockdown=confidentiality or a container's "
           "profile";
}

bool tracepoint_list(const struct lister *lister, struct error *error)
{
    FILE *list = open_file("available_events");
    if (!list)
        return check_no_shortage(error);
    char name[SPEC_SIZE];
    while (fgets(name, sizeof name, list)) {
        name[strcspn(name, "\n")] = '\0';
        lister->take(lister->context, name, "tracefs", "Tracepoint");
    }
    bool complete = !ferror(list) || check_no_shortage(error);
    fclose(list);
    return complete;
}

/* Turns SYSTEM:NAME into SYSTEM and returns NAME, or returns NULL for any other form. */
static char *split(char *name)
{
    char *rest = name;
    strsep(&rest, ":");
    return rest && name_is_plain(name) && name_is_plain(rest) ? rest : NULL;
}

bool tracepoint_is_likely(const char *name)
{
    char system[SPEC_SIZE];
    text_copy(system, sizeof system, name);
    return split(system) && !strpbrk(system, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/* `name` must be spelled as in tracefs. */
static enum lookup read_id(const char *name, uint64_t *id, struct error *error)
{
    char system[SPEC_SIZE];
    char text[2 * SPEC_SIZE];
    text_copy(system, sizeof system, name);
    const char *tracepoint = split(system);
    /* These are the tracer's own records. To open ftrace:function slows every kernel function. */
    if (!tracepoint || strcmp(system, "ftrace") == 0)
        return LOOKUP_UNKNOWN;
    text_format(text, sizeof text, "events/%s/%s/id", system, tracepoint);
    FILE *file = open_file(text);
    if (!file)
        return check_no_shortage(error) ? LOOKUP_UNKNOWN : LOOKUP_WRONG;
    bool read = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    text[strcspn(text, "\n")] = '\0';
    if (read && text_to_unsigned(text, UINT32_MAX, id))
        return LOOKUP_FOUND;
    error_set(error, ERROR_FAILED, "cannot read its id from tracefs");
    return LOOKUP_WRONG;
}

static void take_if_equal(void *spelling, const char *name, const char *source, const char *help)
{
    (void)source;
    (void)help;
    if (name_equal(spelling, name))
        text_copy(spelling, SPEC_SIZE, name);
}

enum lookup tracepoint_resolve(const char *name, struct event *event, struct error *error)
{
    struct encoding encoding = {.type = PERF_TYPE_TRACEPOINT};
    text_copy(encoding.native, sizeof encoding.native, name);
    enum lookup lookup = read_id(name, &encoding.config, error);
    /* The user's spelling can differ in case or in dashes. */
    if (lookup == LOOKUP_UNKNOWN && tracepoint_is_likely(name))
        lookup = tracepoint_list(&(struct lister){take_if_equal, encoding.native}, error)
                     ? read_id(encoding.native, &encoding.config, error)
                     : LOOKUP_WRONG;
    if (lookup != LOOKUP_FOUND)
        return lookup;
    *event_use_one_counter(event) = encoding;
    event->is_tracepoint = true;
    text_format(event->help, sizeof event->help, "The kernel's tracepoint %s", encoding.native);
    return LOOKUP_FOUND;
}
