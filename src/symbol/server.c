#include "symbol/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "symbol/unwinder.h"
#include "util/alloc.h"
#include "util/macros.h"

enum { READ_BYTES = 256 << 10, SAMPLES_PER_WRITE = 64 };

struct server {
    const struct server_channels *channels;
    struct unwinder unwinder;
    unsigned char *input; /* REQUEST_BYTES_MAX bytes, of which few are ever touched */
    size_t input_size;
    size_t unsent_samples;
    bool has_asked; /* for a file since the last write, which means that the work was slow */
};

static int ask_for_file(void *context, const struct file_request *request)
{
    struct server *server = context;
    int files = server->channels->files;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr answer = {.msg_iov = &(struct iovec){&byte, 1},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    server->has_asked = true;
    if (TEMP_FAILURE_RETRY(write(files, request, sizeof *request)) != (ssize_t)sizeof *request ||
        TEMP_FAILURE_RETRY(recvmsg(files, &answer, 0)) != 1)
        return -1;
    int fd = -1;
    struct cmsghdr *header = CMSG_FIRSTHDR(&answer);
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}

static void note_progress(const struct server *server)
{
    if (server->channels->on_progress)
        server->channels->on_progress();
}

static bool send_replies(struct server *server)
{
    struct replies *replies = &server->unwinder.replies;
    for (size_t sent = 0; sent < replies->size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            write(server->channels->replies, replies->bytes + sent, replies->size - sent));
        if (count <= 0)
            return false;
        sent += (size_t)count;
    }
    replies->size = 0;
    server->unsent_samples = 0;
    server->has_asked = false;
    note_progress(server);
    return true;
}

/* Handles the whole requests in the input, and keeps the start of the next. */
static bool handle_input(struct server *server)
{
    size_t used = 0;
    while (server->input_size - used >= sizeof(struct message_header)) {
        const struct message_header *header = (const void *)(server->input + used);
        if (header->size < sizeof *header || header->size % 8 || header->size > REQUEST_BYTES_MAX)
            return false;
        if (header->size > server->input_size - used)
            break;
        if (!unwinder_handle(&server->unwinder, header))
            return false;
        used += header->size;
        server->unsent_samples += header->kind == REQUEST_SAMPLE;
        if ((server->has_asked || server->unsent_samples == SAMPLES_PER_WRITE) &&
            !send_replies(server))
            return false;
    }
    server->input_size -= used;
    memmove(server->input, server->input + used, server->input_size);
    return send_replies(server);
}

bool server_run(const struct server_channels *channels)
{
    struct server server = {.channels = channels, .input = xmalloc(REQUEST_BYTES_MAX)};
    const struct file_source source = {ask_for_file, &server};
    unwinder_init(&server.unwinder, &source, channels->status);
    ssize_t count;
    do {
        size_t room = MIN(REQUEST_BYTES_MAX - server.input_size, READ_BYTES);
        count =
            TEMP_FAILURE_RETRY(read(channels->requests, server.input + server.input_size, room));
        server.input_size += count > 0 ? (size_t)count : 0;
    } while (count > 0 && handle_input(&server));
    unwinder_free(&server.unwinder);
    free(server.input);
    return count == 0;
}
