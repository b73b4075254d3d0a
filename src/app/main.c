/* The entry point: parses the command line, runs the command, and returns the exit status. */
#include <fcntl.h>
#include <jansson.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "app/cli/completion.h"
#include "app/cli/help.h"
#include "app/cli/list_columns.h"
#include "app/cli/manual_tables.h"
#include "app/cli/parser.h"
#include "app/cli/show_plan.h"
#include "app/exit_status.h"
#include "app/output_file.h"
#include "app/session/session.h"
#include "app/shell_quote.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/debug_log.h"

struct invocation {
    int argc;
    char **argv;
    struct options options;
    int status;
};

/*
 * If a standard stream were closed, the next file to be opened would get its number and its
 * traffic. The placeholders close on exec, so a workload finds the stream closed again.
 */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

/*
 * Once a large table has been freed, glibc takes later tables from the heap. Those tables leave
 * holes between long-lived tasks, and a dashboard on a busy machine keeps a tenth more memory.
 */
static void keep_tables_off_the_heap(void)
{
#ifdef M_MMAP_THRESHOLD
    enum { LARGE = 1 << 20 };
    mallopt(M_MMAP_THRESHOLD, LARGE);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE);
#endif
}

static bool start_debug_log(char **argv, struct error *error)
{
    const char *path = getenv("PMCTOP_DEBUG_LOG");
    if (!path || !*path)
        return true;
    if (!debug_log_open(path, error))
        return false;
    struct utsname kernel = {0};
    char line[1024];
    uname(&kernel);
    debug_log("pmctop " PACKAGE_VERSION " on Linux %s %s", kernel.release, kernel.machine);
    shell_quote_words(line, sizeof line, argv);
    debug_log("command line: %s", line);
    return true;
}

/* Writes the text to `path`, or to standard output if `path` is NULL, and frees the text. */
static int print_text(struct buffer *text, const char *path, const struct options *options)
{
    struct output_file file;
    struct error error;
    struct error ignored;
    bool ok = output_file_open(&file, path, -1, &error) && output_file_begin(&file, &error) &&
              output_file_write(&file, text, -1, &error);
    ok = output_file_close(&file, ok ? &error : &ignored) && ok;
    buffer_free(text);
    return ok ? EXIT_SUCCESS : exit_status_report(&error, options->workload);
}

/* Unless the usage was wrong, the text is printed before the error, as by `doctor --strict`. */
static int run_printing_command(struct options *options, struct setup *setup)
{
    struct buffer text = {0};
    struct error error;
    bool ok = true;
    /* Minutes of runs must not be lost to a file that cannot be written. */
    struct output_file claimed = {.fd = -1};
    if (options->command->operand == OPERAND_COMMAND &&
        !output_file_open(&claimed, options->output, -1, &error))
        return exit_status_report(&error, false);
    if (options->info == OPTION_LIST_COLUMNS)
        list_columns(&text, &setup->config);
    else if (options->info == OPTION_PLAN)
        ok = show_plan(&text, setup, options, &error);
    else
        ok = options->command->print(&text, setup, options, &error);
    int status = ok || (text.length > 0 && error.kind != ERROR_USAGE)
                     ? print_text(&text, options->output, options)
                     : EXIT_SUCCESS;
    buffer_free(&text);
    output_file_close(&claimed, &(struct error){0});
    return ok ? status : exit_status_report(&error, options->workload);
}

static int run_command(struct options *options)
{
    const struct command *command = options->command;
    struct error error;
    debug_log("command: %s", *command->name ? command->name : "(default)");
    /* A recording may come from anyone, and reading one needs only access to files. */
    if (command_reads_recording(command) &&
        !capabilities_keep(CAPABILITY_BIT(CAP_DAC_OVERRIDE) | CAPABILITY_BIT(CAP_DAC_READ_SEARCH),
                           &error))
        return exit_status_report(&error, options->workload);
    struct setup *setup = setup_open(options, &error);
    if (!setup)
        return exit_status_report(&error, options->workload);
    int status = options->info || command->print ? run_printing_command(options, setup)
                                                 : session_run(options, setup);
    setup_close(setup);
    return status;
}

static int dispatch(struct options *options, int argc, char **argv)
{
    struct buffer text = {0};
    struct error error;
    if (argc > 1 && strcmp(argv[1], "__complete") == 0) {
        completion_write(&text, argv + 2, (size_t)argc - 2);
        return print_text(&text, NULL, options);
    }
    if (argc > 1 && strcmp(argv[1], "__tables") == 0)
        return manual_tables_write(&text, &error) ? print_text(&text, NULL, options)
                                                  : exit_status_report(&error, false);

    if (!start_debug_log(argv, &error))
        return exit_status_report(&error, parser_expects_workload(argc, argv));
    if (!parser_run(options, argc, argv, &error))
        return exit_status_report(&error, options->workload);
    if (options->info == OPTION_HELP)
        help_write(&text, options->command);
    else if (options->info == OPTION_VERSION)
        buffer_add(&text, "pmctop " PACKAGE_VERSION "\n");
    return text.data ? print_text(&text, NULL, options) : run_command(options);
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
    /* Only the character set follows the locale: numbers and dates read the same everywhere. */
    setlocale(LC_CTYPE, "");
    tzset();
    /* Jansson 2.14 writes past its buffer if an allocation returns NULL. */
    json_set_alloc_funcs(xmalloc, free);

    struct invocation invocation = {argc, argv, .status = 0};
    if (!catch_out_of_memory(run_invocation, &invocation))
        _exit(exit_status_log(exit_status_report_no_memory(parser_expects_workload(argc, argv))));
    options_free(&invocation.options);
    return exit_status_log(invocation.status);
}
