/* `pmctop serve`: adds each interval to the counters, and has their page ready. */
#pragma once

#include "app/http.h"
#include "app/recorder.h"
#include "app/session.h"
#include "model/odometer.h"

/* All zeros is none, for which these functions do nothing. */
struct exporter {
    const struct session *session;
    const struct recorder *recorder; /* which is closed if it fails */
    struct http *http;
    struct address address;
    struct odometer odometer;
    struct result result;
};

/* Close it after a failure too. */
bool exporter_open(struct exporter *exporter, const struct session *session,
                   const struct recorder *recorder, struct error *error);

/* Says where it can be reached. */
void exporter_announce(const struct exporter *exporter);

/* Adds the model's newest sample. */
bool exporter_add(struct exporter *exporter, struct error *error);
void exporter_close(struct exporter *exporter);
