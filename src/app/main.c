#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/cmd/doctor.h"
#include "app/cmd/events.h"
#include "app/cmd/report.h"
#include "app/cli/completion.h"
#include "app/cli/help.h"
#include "app/output_file.h"
#include "app/cli/show_plan.h"
#include "app/session/session.h"
#include "app/exit_status.h"
#include "app/cli/manual_tables.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/debug_log.h"

/*
 * If one were closed, the next descriptor to be opened would get its number, and its traffic. A
 * command finds it closed again.
 */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

static int print(struct buffer *text, const char *path, const struct options *options)
{
    struct output_file sink;
    struct error error;
    struct error later;
    bool done = output_file_open(&sink, path, -1, &error) && output_file_begin(&sink, &error) &&
                output_file_write(&sink, text, -1, &error);
    done = output_file_close(&sink, done ? &error : &later) && done;
    buffer_free(text);
    return done ? EXIT_SUCCESS : status_report(&error, options->command);
}

static int inform(const struct options *options)
{
    struct buffer text = {0};
    if (options->errand == ERRAND_HELP)
        info_help(&text, options->verb);
    else
        info_version(&text);
    return print(&text, NULL, options);
}

/* A failure that is no fault of the request comes after the text, as that of doctor --strict. */
static int describe(struct options *options, struct setup *setup)
{
    bool (*write_text)(struct buffer *, struct setup *, const struct options *, struct error *) =
        options->verb == VERB_DOCTOR ? doctor_run : listing_events;
    if (options->errand != ERRAND_NONE)
        write_text = options->errand == ERRAND_PLAN ? planning_run : info_columns;
    struct buffer text = {0};
    struct error error;
    bool done = options->verb == VERB_REPORT ? reporting_run(&text, setup, options, &error)
                                             : write_text(&text, setup, options, &error);
    int status = done || (text.length > 0 && error.kind != ERROR_USAGE)
                     ? print(&text, options->output, options)
                     : EXIT_SUCCESS;
    buffer_free(&text);
    return done ? status : status_report(&error, options->command);
}

struct session_run {
    struct session *session;
    struct options *options;
    struct setup *setup;
    int status;
};

static void run_session(void *context)
{
    struct session_run *run = context;
    struct session *session = run->session;
    struct error error;
    bool done = session_open(session, run->options, run->setup, &error) &&
                (session->dashboard ? live_run : batch_run)(session, &error);
    /* Before closing, which may have to wait for the command. */
    int status = done ? EXIT_SUCCESS : status_report(&error, run->options->command);
    session->failed |= !done;
    run->status = session_close(session, status);
}

static int run(struct options *options, struct setup *setup)
{
    struct session_run run = {xcalloc(1, sizeof *run.session), options, setup, 0};
    if (!catch_out_of_memory(run_session, &run))
        session_exit_out_of_memory(run.session);
    free(run.session);
    return run.status;
}

static int set_up_and_go(struct options *options)
{
    struct error error;
    /* A recording may come from anyone, and reading it takes no privilege but over files. */
    if ((options->verb == VERB_REPLAY || options->verb == VERB_REPORT) &&
        !capabilities_keep(CAPABILITY_BIT(CAP_DAC_OVERRIDE) | CAPABILITY_BIT(CAP_DAC_READ_SEARCH),
                           &error))
        return status_report(&error, options->command);
    struct setup *setup = setup_open(options, &error);
    if (!setup)
        return status_report(&error, options->command);
    bool describes = options->errand != ERRAND_NONE || options->verb == VERB_DOCTOR ||
                     options->verb == VERB_EVENTS || options->verb == VERB_REPORT;
    int status = (describes ? describe : run)(options, setup);
    setup_close(setup);
    return status;
}

/*
 * Once a large table has been freed, glibc takes the next ones from the heap. They then leave holes
 * between long-lived tasks, and a dashboard on a busy machine keeps a tenth more memory.
 */
static void keep_tables_off_the_heap(void)
{
#ifdef M_MMAP_THRESHOLD
    enum { LARGE = 1 << 20 };
    mallopt(M_MMAP_THRESHOLD, LARGE);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE);
#endif
}

struct invocation {
    int argc;
    char **argv;
    struct options options;
    int status;
};

static int dispatch(struct options *options, int argc, char **argv)
{
    struct buffer text = {0};
    if (argc > 1 && strcmp(argv[1], "__complete") == 0)
        completion_write(&text, argv + 2, (size_t)argc - 2);
    else if (argc > 1 && strcmp(argv[1], "__tables") == 0)
        tables_write(&text);
    if (text.data)
        return print(&text, NULL, options);

    struct error error;
    const char *log = getenv("PMCTOP_DEBUG_LOG");
    if (!options_parse(options, argc, argv, &error) ||
        (log && *log && !debug_log_open(log, &error)))
        return status_report(&error, options->command);
    return options->errand == ERRAND_HELP || options->errand == ERRAND_VERSION
               ? inform(options)
               : set_up_and_go(options);
}

static void run_invocation(void *context)
{
    struct invocation *invocation = context;
    invocation->status = dispatch(&invocation->options, invocation->argc, invocation->argv);
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    keep_tables_off_the_heap();
    /* Only the character set: numbers and dates read the same everywhere. */
    setlocale(LC_CTYPE, "");
    tzset();

    struct invocation invocation = {argc, argv, .status = 0};
    if (!catch_out_of_memory(run_invocation, &invocation))
        _exit(status_report(&(struct error){ERROR_FAILED, "out of memory"},
                            invocation.options.command));
    options_free(&invocation.options);
    return invocation.status;
}
