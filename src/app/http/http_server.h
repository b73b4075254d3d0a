/* An HTTP server for one page, which runs in its caller's loop and never waits for a client. */
#pragma once

#include "util/error.h"
#include "util/string_buffer.h"

/* Beyond this many clients, a new client replaces the oldest. */
enum { HTTP_CLIENTS_MAX = 64, HTTP_DESCRIPTORS = HTTP_CLIENTS_MAX + 24 };

struct http_server;

/* Takes over the socket. The page is written at the first request. Returns NULL on failure. */
struct http_server *http_server_open(int listener,
                                     void (*write_page)(struct buffer *out, void *context),
                                     void *context, struct error *error);
void http_server_close(struct http_server *http);

/* Makes the next request write the page again. */
void http_server_expire_page(struct http_server *http);

/* Call http_server_run when this descriptor is readable or the timeout, unless -1, has passed. */
int http_server_fd(const struct http_server *http);
int http_server_timeout_ms(const struct http_server *http);
void http_server_run(struct http_server *http);
