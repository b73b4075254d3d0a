/* A server of one page, which runs in its caller's loop and never waits for a client. */
#pragma once

#include "util/error.h"
#include "util/string_buffer.h"

/* Beyond this, a new client takes the place of the one that has been there longest. */
enum { HTTP_CLIENTS_MAX = 64, HTTP_DESCRIPTORS = HTTP_CLIENTS_MAX + 24 };

struct http;

/* Takes over the socket. The page is written when it is first asked for. NULL on failure. */
struct http *http_open(int listener, void (*write_page)(struct buffer *out, void *context),
                       void *context, struct error *error);
void http_close(struct http *http);

/* The next client gets a new page. */
void http_expire(struct http *http);

/* When to call http_run: once this descriptor is readable, or after this long; -1 is never. */
int http_fd(const struct http *http);
int http_timeout_ms(const struct http *http);
void http_run(struct http *http);
