#include "app/http/http_server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/alloc.h"

#ifdef HAVE_MICROHTTPD
#include <microhttpd.h>

enum { IDLE_SECONDS = 120, CLIENTS_LEAVING = 16 };

struct http_server {
    struct MHD_Daemon *daemon;
    void (*write_page)(struct buffer *out, void *context);
    void *context;
    struct MHD_Response *page; /* shared by all requests until the page expires */
    size_t length;
    struct MHD_Connection *clients[HTTP_CLIENTS_MAX]; /* the oldest first */
};

static void remove_client(struct http_server *http, size_t index)
{
    memmove(&http->clients[index], &http->clients[index + 1],
            (--http->length - index) * sizeof http->clients[0]);
}

/* Drops the oldest client when full. A timeout would not stop a client that trickles bytes. */
static void on_client(void *context, struct MHD_Connection *client, void **own,
                      enum MHD_ConnectionNotificationCode code)
{
    (void)own;
    struct http_server *http = context;
    for (size_t i = 0; i < http->length; i++)
        if (http->clients[i] == client)
            remove_client(http, i);
    if (code != MHD_CONNECTION_NOTIFY_STARTED)
        return;
    if (http->length == HTTP_CLIENTS_MAX) {
        shutdown(MHD_get_connection_info(http->clients[0], MHD_CONNECTION_INFO_CONNECTION_FD)
                     ->connect_fd,
                 SHUT_RDWR);
        remove_client(http, 0);
    }
    http->clients[http->length++] = client;
}

/* The response takes over the text. */
static struct MHD_Response *new_response(struct buffer *text)
{
    struct MHD_Response *response =
        xnonnull(MHD_create_response_from_buffer(text->length, text->data, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    return response;
}

static enum MHD_Result send_hint(struct MHD_Connection *client, unsigned status)
{
    struct buffer text = {0};
    buffer_add(&text, "This is pmctop. GET /metrics has its counters.\n");
    struct MHD_Response *response = new_response(&text);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(client, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *client, const char *url,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_size, void **begun)
{
    (void)version;
    (void)body;
    struct http_server *http = context;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return send_hint(client, MHD_HTTP_METHOD_NOT_ALLOWED);
    /* An answer before the end of the request would close the connection. */
    if (!*begun || *body_size > 0) {
        *begun = http;
        *body_size = 0;
        return MHD_YES;
    }
    if (strcmp(url, "/metrics") != 0)
        return send_hint(client, strcmp(url, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND);
    if (!http->page) {
        struct buffer text = {0};
        http->write_page(&text, http->context);
        http->page = new_response(&text);
    }
    return MHD_queue_response(client, MHD_HTTP_OK, http->page);
}

struct http_server *http_server_open(int listener,
                                     void (*write_page)(struct buffer *out, void *context),
                                     void *context, struct error *error)
{
    struct http_server *http = xmalloc(sizeof *http);
    *http = (struct http_server){.write_page = write_page, .context = context};
    http->daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http,
                                    MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                                    (unsigned)(HTTP_CLIENTS_MAX + CLIENTS_LEAVING),
                                    MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                                    MHD_OPTION_NOTIFY_CONNECTION, on_client, http, MHD_OPTION_END);
    if (http->daemon)
        return http;
    error_system(error, "cannot start the HTTP server");
    free(http);
    return NULL;
}

void http_server_expire_page(struct http_server *http)
{
    if (http->page)
        MHD_destroy_response(http->page);
    http->page = NULL;
}

void http_server_close(struct http_server *http)
{
    MHD_stop_daemon(http->daemon);
    http_server_expire_page(http);
    free(http);
}

int http_server_fd(const struct http_server *http)
{
    return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int http_server_timeout_ms(const struct http_server *http)
{
    MHD_UNSIGNED_LONG_LONG timeout;
    return MHD_get_timeout(http->daemon, &timeout) == MHD_YES
               ? (int)MIN(timeout, 1000U * IDLE_SECONDS)
               : -1;
}

/* After a round that frees a connection, the library accepts clients only in the next round. */
void http_server_run(struct http_server *http)
{
    MHD_run(http->daemon);
    MHD_run(http->daemon);
}

#else

struct http_server *http_server_open(int listener,
                                     void (*write_page)(struct buffer *out, void *context),
                                     void *context, struct error *error)
{
    (void)write_page;
    (void)context;
    close(listener);
    error_fail(error, "this pmctop was built without libmicrohttpd, which serve needs");
    return NULL;
}

void http_server_close(struct http_server *http)
{
    (void)http;
}

void http_server_expire_page(struct http_server *http)
{
    (void)http;
}

int http_server_fd(const struct http_server *http)
{
    (void)http;
    return -1;
}

int http_server_timeout_ms(const struct http_server *http)
{
    (void)http;
    return -1;
}

void http_server_run(struct http_server *http)
{
    (void)http;
}

#endif
