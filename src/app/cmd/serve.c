/* `pmctop serve`: adds each interval to running totals, and serves the totals to Prometheus. */
#include <string.h>

#include "app/http/http_server.h"
#include "app/message.h"
#include "app/record/recorder_thread.h"
#include "app/session/session.h"
#include "model/cumulative_counts.h"
#include "output/export/prometheus.h"
#include "util/alloc.h"

struct exporter {
    struct session *session;
    struct http_server *http;
    struct recorder_thread *recorder; /* NULL without --record */
    struct cumulative_counts cumulative;
    struct result result;
    struct error *error;
    bool ok;
};

static void write_page(struct buffer *out, void *context)
{
    const struct exporter *exporter = context;
    prometheus_write(out, &exporter->cumulative, &exporter->session->model,
                     &exporter->session->view,
                     exporter->recorder && recorder_thread_is_recording(exporter->recorder));
}

static void announce(const struct run *run, const struct listen_address *address)
{
    char text[LISTEN_ADDRESS_SIZE];
    if (run->polling[0])
        message("a process that lives between two ticks is missed, since %s", run->polling);
    if (!listen_address_is_loopback(address))
        message(
            "there is no authentication: whoever reaches this port sees the names and the counts");
    listen_address_format(text, address);
    message("serving http://%s/metrics", text);
}

static bool start(struct exporter *exporter, struct error *error)
{
    const struct session *session = exporter->session;
    struct listen_address address = session->options->listen;
    struct recorder recorder = {0};
    int64_t now = clock_read(CLOCK_REALTIME);
    int listener = listen_address_open(&address, error);
    bool ok = listener >= 0 &&
              (exporter->http = http_server_open(listener, write_page, exporter, error)) &&
              session_open_recorder(session, &recorder, error) &&
              session_begin_recording(session, &recorder, now, error) &&
              session_drop_privilege(session, recorder.to_file, error) &&
              (!recorder.encoder || (exporter->recorder = recorder_thread_start(&recorder, error)));
    recorder_close(&recorder, &(struct error){0}); /* still open only after a failure */
    if (ok)
        announce(session->model.run, &address);
    return ok;
}

static void add_snapshot(struct exporter *exporter, struct snapshot *snapshot)
{
    struct model *model = &exporter->session->model;
    const struct view *view = &exporter->session->view;
    struct query query = {view->options.grouping, .order = column_order(&view->cpu, false, 0)};
    model_add(model, snapshot);
    if (exporter->recorder)
        recorder_thread_add(exporter->recorder, ring_at(&model->ring, 0));
    query_run(model, &query, &exporter->result);
    cumulative_counts_add(&exporter->cumulative, &exporter->result);
    http_server_expire_page(exporter->http);
}

static bool loop(struct exporter *exporter, struct error *error)
{
    struct session *session = exporter->session;
    while (!session->source->done) {
        struct pollfd clients = {http_server_fd(exporter->http), POLLIN, 0};
        struct snapshot *snapshot;
        if (!session_wait(session, &clients, http_server_timeout_ms(exporter->http), error))
            return false;
        if (session_ends_now(session))
            return true;
        if (!session_take_snapshot(session, &snapshot, error))
            return false;
        if (snapshot)
            add_snapshot(exporter, snapshot);
        http_server_run(exporter->http);
    }
    if (!session->stop_time)
        message("the processes of -p have exited; --name would follow their restarts");
    return true;
}

static void start_and_loop(void *context)
{
    struct exporter *exporter = context;
    exporter->ok = start(exporter, exporter->error) && loop(exporter, exporter->error);
}

static bool run(struct session *session, struct error *error)
{
    struct exporter exporter = {session, .error = error};
    exporter.cumulative.events = session->model.run->event_count;
    exporter.cumulative.limit = (size_t)session->options->max_groups;
    struct error ignored;
    /* The intervals that are queued for the disk are written even if memory has run out. */
    if (!catch_out_of_memory(start_and_loop, &exporter)) {
        recorder_thread_close(exporter.recorder, &ignored);
        out_of_memory();
    }
    if (exporter.http)
        http_server_close(exporter.http);
    cumulative_counts_free(&exporter.cumulative);
    result_free(&exporter.result);
    return recorder_thread_close(exporter.recorder, exporter.ok ? error : &ignored) && exporter.ok;
}

static bool check(const struct options *options, struct error *error)
{
    char sums[GROUPING_LIST_SIZE];
    grouping_list_sums(sums, NULL);
    if (!grouping_is_sums(options->view.grouping))
        return error_usage(error, "--group-by: serve sums by %s", sums);
    return !options_record_to_stdout(options) ||
           error_usage(error, "--record needs a file: serve does not write to standard output");
}

const struct command cmd_serve = {
    .name = "serve",
    .usage = "",
    .summary = "Serve the counts to Prometheus over HTTP",
    .description =
        "Count until stopped, and serve the totals as Prometheus metrics. By default, there is one "
        "total for each process name. Use -g to get one total for each program, container, cgroup "
        "or user instead. The default address is http://127.0.0.1:9977/metrics.",
    .examples = "  pmctop serve -g cgroup         Export the totals of each cgroup\n"
                "  pmctop serve --listen :9977    Let other machines read the metrics\n",
    .options = {COUNTING_OPTIONS, ROTATION_OPTIONS, OPTION_GROUP_BY, OPTION_LISTEN,
                OPTION_MAX_GROUPS, OPTION_RECORD},
    .grouping = GROUP_COMMAND,
    .columns = "cpu,ipc,cache_misses,mpki,miss_percent,wait,page_faults,context_switches,"
               "cpu_migrations,user_time,system_time,throttled_time,io_wait_time",
    .spare_fds = HTTP_DESCRIPTORS,
    .check = check,
    .run = run,
};
