/* `pmctop serve`: adds each interval to the counters, and has their page ready. */
#pragma once

#include "app/http.h"
#include "app/recorder.h"
#include "app/session.h"
#include "model/odometer.h"

/* All zeros is none, for which these functions do nothing. */
struct exporter {
    const struct session *session;
    struct recorder *recorder;
    struct http *http;
    struct address address;
    struct odometer odometer;
    struct result result;
};

/* Close it after a failure too. */
bool exporter_open(struct exporter *exporter, const struct session *session,
                   struct recorder *recorder, struct error *error);

/* Says where it can be reached. */
void exporter_announce(const struct exporter *exporter);

/* After the recorder has failed: tells so, and closes it. False if nothing is being served. */
bool exporter_drop_recording(struct exporter *exporter, const struct error *failure);

/* Adds the model's newest sample. */
bool exporter_add(struct exporter *exporter, struct error *error);
void exporter_close(struct exporter *exporter);
