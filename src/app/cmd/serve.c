#include "app/cmd/serve.h"

#include "app/message.h"
#include "output/export/prometheus.h"

static void write_page(struct buffer *out, void *context)
{
    const struct exporter *exporter = context;
    prometheus_write(out, &exporter->cumulative, &exporter->session->model,
                     &exporter->session->view,
                     exporter->recorder && recorder_thread_is_recording(exporter->recorder));
}

bool exporter_open(struct exporter *exporter, const struct session *session, struct error *error)
{
    exporter->session = session;
    exporter->address = session->options->listen;
    exporter->cumulative.events = session->model.run->event_count;
    exporter->cumulative.limit = (size_t)session->options->max_groups;
    int listener = listener_open(&exporter->address, error);
    exporter->http = listener < 0 ? NULL : http_open(listener, write_page, exporter, error);
    return exporter->http != NULL;
}

bool exporter_begin(struct exporter *exporter, struct recorder *recorder, struct error *error)
{
    char text[ADDRESS_TEXT_SIZE];
    if (!exporter->http)
        return true;
    if (recorder->encoder && !(exporter->recorder = recorder_thread_start(recorder, error)))
        return false;
    const struct run *run = exporter->session->model.run;
    if (run->polling[0])
        message("a process that lives between two ticks is missed, since %s", run->polling);
    if (!address_is_loopback(&exporter->address))
        message(
            "there is no authentication: whoever reaches this port sees the names and the counts");
    address_format(text, &exporter->address);
    message("serving http://%s/metrics", text);
    return true;
}

bool exporter_add(struct exporter *exporter, struct error *error)
{
    if (!exporter->http)
        return true;
    const struct model *model = &exporter->session->model;
    const struct view *view = &exporter->session->view;
    struct query query = {view->options.grouping, .order = column_order(&view->cpu, false, 0)};
    http_expire(exporter->http);
    return ((!exporter->recorder ||
             recorder_thread_add(exporter->recorder, ring_at(&model->ring, 0))) &&
            query_run(model, &query, &exporter->result) &&
            cumulative_counts_add(&exporter->cumulative, &exporter->result)) ||
           error_no_memory(error);
}

bool exporter_close(struct exporter *exporter, struct error *error)
{
    if (exporter->http)
        http_close(exporter->http);
    cumulative_counts_free(&exporter->cumulative);
    result_free(&exporter->result);
    return recorder_thread_close(exporter->recorder, error);
}
