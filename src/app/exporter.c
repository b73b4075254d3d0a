#include "app/exporter.h"

#include "app/message.h"
#include "output/prometheus.h"

static void write_page(struct buffer *out, void *context)
{
    const struct exporter *exporter = context;
    prometheus_write(out, &exporter->odometer, &exporter->session->model, &exporter->session->view,
                     exporter->recorder->encoder || !exporter->session->options->record);
}

bool exporter_open(struct exporter *exporter, const struct session *session,
                   struct recorder *recorder, struct error *error)
{
    exporter->recorder = recorder;
    exporter->session = session;
    exporter->address = session->options->listen;
    exporter->odometer.events = session->model.run->event_count;
    exporter->odometer.limit = (size_t)session->options->max_groups;
    int listener = listener_open(&exporter->address, error);
    exporter->http = listener < 0 ? NULL : http_open(listener, write_page, exporter, error);
    return exporter->http != NULL;
}

void exporter_announce(const struct exporter *exporter)
{
    char text[ADDRESS_TEXT_SIZE];
    if (!exporter->http)
        return;
    const struct run *run = exporter->session->model.run;
    if (run->polling[0])
        message("a process that lives between two ticks is missed, since %s", run->polling);
    if (!address_is_loopback(&exporter->address))
        message(
            "there is no authentication: whoever reaches this port sees the names and the counts");
    address_format(text, &exporter->address);
    message("serving http://%s/metrics", text);
}

/* A full disk is when the metrics are needed most. */
bool exporter_drop_recording(struct exporter *exporter, const struct error *failure)
{
    if (!exporter->http)
        return false;
    message("%s; serving goes on without it", failure->message);
    recorder_close(exporter->recorder, &(struct error){0});
    return true;
}

bool exporter_add(struct exporter *exporter, struct error *error)
{
    if (!exporter->http)
        return true;
    const struct view *view = &exporter->session->view;
    struct query query = {view->options.grouping, .order = column_order(&view->cpu, false, 0)};
    http_expire(exporter->http);
    return (query_run(&exporter->session->model, &query, &exporter->result) &&
            odometer_add(&exporter->odometer, &exporter->result)) ||
           error_no_memory(error);
}

void exporter_close(struct exporter *exporter)
{
    if (exporter->http)
        http_close(exporter->http);
    odometer_free(&exporter->odometer);
    result_free(&exporter->result);
}
