/* `pmctop serve`: adds each interval to the counters, and has their page ready. */
#pragma once

#include "app/http/http_server.h"
#include "app/record/recorder_thread.h"
#include "app/session/session.h"
#include "model/cumulative_counts.h"

/* All zeros is none, for which these functions do nothing. */
struct exporter {
    const struct session *session;
    struct recorder_thread *recorder; /* NULL without --record */
    struct http *http;
    struct address address;
    struct cumulative_counts cumulative;
    struct result result;
};

/* Close it after a failure too. */
bool exporter_open(struct exporter *exporter, const struct session *session, struct error *error);

/* Takes over the recorder, if that is open, and says where the page can be reached. */
bool exporter_begin(struct exporter *exporter, struct recorder *recorder, struct error *error);

/* Adds the model's newest snapshot, to the recording too. */
bool exporter_add(struct exporter *exporter, struct error *error);
bool exporter_close(struct exporter *exporter, struct error *error);
