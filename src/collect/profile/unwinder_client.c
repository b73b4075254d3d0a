#include "collect/profile/unwinder_client.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/debug_log.h"
#include "util/file.h"
#include "util/text.h"

#define RESTART_INTERVAL (100 * MILLISECOND)

enum {
    REPLY_SIZE_MAX = sizeof(struct stack_reply) + UNWIND_DEPTH_MAX * sizeof(struct named_frame),
    REPLIES_BUFFERED = 1 << 20,
};

static void start(struct unwinder_client *client)
{
    struct error error;
    client->started_at = client->progress_at = clock_read(CLOCK_MONOTONIC);
    if (!unwinder_process_start(&client->process, &error)) {
        error_fail(&client->problem, "Stacks and names are missing: %s.", error.message);
        return;
    }
    client->generation++;
    if (client->orphans)
        orphans_exclude(client->orphans, client->process.pid);
    debug_log("profile: the unwinder has the PID %d", client->process.pid);
}

/* Returns the file that the unwinder was reading. */
static uint32_t stop(struct unwinder_client *client)
{
    buffer_free(&client->requests);
    buffer_free(&client->replies);
    client->sent = client->taken = client->awaited = 0;
    code_files_clear_names(client->files);
    return unwinder_process_stop(&client->process);
}

/* `fault` completes the sentence "The unwinder ...". */
static void stop_for_fault(struct unwinder_client *client, const char *fault)
{
    struct code_file *file = code_files_find(client->files, stop(client));
    if (file) {
        file->withheld = true;
        error_fail(&client->problem, "The unwinder %s while it read %s, which has no names now.",
                   fault, file->object);
    } else {
        error_fail(&client->problem, "The unwinder %s, so some stacks are truncated.", fault);
    }
    debug_log("profile: %s", client->problem.message);
}

void unwinder_client_open(struct unwinder_client *client, struct code_files *files,
                          struct orphans *orphans)
{
    *client = (struct unwinder_client){files, orphans, .process = NO_UNWINDER_PROCESS};
    start(client);
}

void unwinder_client_close(struct unwinder_client *client)
{
    stop(client);
}

static void add_request(struct unwinder_client *client, struct message_header *head,
                        size_t head_size, const void *rest, size_t rest_size)
{
    static const char zeros[8];
    size_t padding = -rest_size % sizeof zeros;
    head->size = (uint32_t)(head_size + rest_size + padding);
    buffer_add_bytes(&client->requests, (const char *)head, head_size);
    buffer_add_bytes(&client->requests, rest_size ? rest : zeros, rest_size);
    buffer_add_bytes(&client->requests, zeros, padding);
}

static void describe_space(struct unwinder_client *client, struct sampled_process *process)
{
    const struct address_space *space = &process->space;
    if (process->jit_map == FILE_NONE)
        process->jit_map = code_files_add_jit_map(client->files, process->entity);
    struct address_space_request request = {
        {REQUEST_ADDRESS_SPACE, 0}, process->space_number, process->jit_map};
    add_request(client, &request.header, sizeof request, space->mappings,
                space->length * sizeof *space->mappings);
    process->known_to = client->generation;
}

bool unwinder_client_submit(struct unwinder_client *client, struct sampled_process *process,
                            const struct user_state *state, bool wants_line)
{
    if (!client->process.pid && client->generation > 0 &&
        clock_read(CLOCK_MONOTONIC) - client->started_at > RESTART_INTERVAL)
        start(client);
    if (!client->process.pid || client->requests.length - client->sent > UNWINDER_BACKLOG_MAX)
        return false;
    if (process->known_to != client->generation)
        describe_space(client, process);
    struct sample_request request = {.header.kind = REQUEST_SAMPLE,
                                     .space = process->space_number,
                                     .stack_size = (uint32_t)state->stack_size,
                                     .has_registers = state->registers != NULL,
                                     .wants_line = wants_line};
    if (state->registers)
        memcpy(request.registers, state->registers, sizeof request.registers);
    request.registers[UNWIND_REGISTER_IP] = state->ip;
    add_request(client, &request.header, sizeof request, state->stack, state->stack_size);
    if (client->awaited++ == 0)
        client->progress_at = clock_read(CLOCK_MONOTONIC);
    return true;
}

static void forget(struct unwinder_client *client, uint32_t kind, uint32_t number)
{
    struct forget_request request = {{kind, 0}, number, 0};
    if (client->process.pid)
        add_request(client, &request.header, sizeof request, NULL, 0);
}

void unwinder_client_forget_space(void *client, uint32_t number)
{
    forget(client, REQUEST_FORGET_SPACE, number);
}

void unwinder_client_forget_file(void *client, uint32_t number)
{
    forget(client, REQUEST_FORGET_FILE, number);
}

void unwinder_client_waits(const struct unwinder_client *client, bool is_waiting,
                           struct pollfd waits[UNWINDER_WAITS])
{
    enum { FEW_REPLIES = 128 };
    bool reads = client->replies.length - client->taken < REPLIES_BUFFERED &&
                 (is_waiting || client->awaited > FEW_REPLIES);
    int events = (reads ? POLLIN : 0) | (client->sent < client->requests.length ? POLLOUT : 0);
    waits[0] = (struct pollfd){client->process.stream, (short)events, 0};
    waits[1] = (struct pollfd){client->process.files, POLLIN, 0};
}

/* Drops the first `*used` bytes, once moving the rest costs less than those bytes did. */
static void compact(struct buffer *buffer, size_t *used)
{
    size_t rest = buffer->length - *used;
    if (*used == 0 || rest > *used)
        return;
    memmove(buffer->data, buffer->data + *used, rest);
    buffer_truncate(buffer, rest);
    *used = 0;
}

/* These three return false if the unwinder is gone. */
static bool send_requests(struct unwinder_client *client)
{
    struct buffer *requests = &client->requests;
    if (client->sent == requests->length)
        return true;
    ssize_t length = send(client->process.stream, requests->data + client->sent,
                          requests->length - client->sent, MSG_NOSIGNAL);
    if (length < 0)
        return errno != EPIPE && errno != ECONNRESET;
    client->sent += (size_t)length;
    compact(requests, &client->sent);
    return true;
}

static bool receive_replies(struct unwinder_client *client)
{
    char bytes[32 << 10];
    ssize_t length = sizeof bytes;
    compact(&client->replies, &client->taken);
    while (length == sizeof bytes && client->replies.length - client->taken < REPLIES_BUFFERED) {
        length = recv(client->process.stream, bytes, sizeof bytes, 0);
        buffer_add_bytes(&client->replies, bytes, (size_t)MAX(length, 0));
    }
    return length > 0 || (length < 0 && errno != ECONNRESET);
}

static bool answer_file_request(struct unwinder_client *client)
{
    struct file_request request;
    ssize_t length = recv(client->process.files, &request, sizeof request, 0);
    if (length != sizeof request)
        return length < 0 && errno != ECONNRESET;
    int fd = code_files_open(client->files, &request);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr answer = {.msg_iov = &(struct iovec){&(char){0}, 1},
                            .msg_iovlen = 1,
                            .msg_control = fd >= 0 ? &control : NULL,
                            .msg_controllen = fd >= 0 ? sizeof control : 0};
    sendmsg(client->process.files, &answer, MSG_NOSIGNAL);
    file_close(&fd);
    return true;
}

void unwinder_client_exchange(struct unwinder_client *client)
{
    if (!client->process.pid)
        return;
    if (!answer_file_request(client) || !send_requests(client) || !receive_replies(client))
        stop_for_fault(client, "crashed");
    /* While pmctop itself was stopped or held up, the unwinder may have been waiting for it. */
    int64_t now = clock_read(CLOCK_MONOTONIC);
    if (now - client->exchanged_at > SECOND)
        client->progress_at = now;
    client->exchanged_at = now;
}

struct entity *unnamed_function(const char *object, uint64_t address)
{
    char name[UNWIND_NAME_MAX + 1];
    text_format(name, sizeof name, "%.255s+%#" PRIx64, object, address);
    return entity_new_function(name, object);
}

static bool take_name(struct unwinder_client *client, const struct name_reply *reply)
{
    size_t size = reply->header.size;
    if (size <= sizeof *reply ||
        !memchr(reply->text, '\0', MIN(size - sizeof *reply, (size_t)UNWIND_NAME_MAX + 1)))
        return false;
    struct code_file *file = code_files_find(client->files, reply->file);
    if (!file)
        return true;
    struct entity *name = reply->text[0] ? entity_new_function(reply->text, file->object)
                                         : unnamed_function(file->object, reply->address);
    list_add(&file->names, name);
    client->files->name_bytes += name->bytes;
    return true;
}

static struct entity *find_name(struct unwinder_client *client, uint32_t number, uint32_t name)
{
    const struct code_file *file = code_files_find(client->files, number);
    return file && name > 0 && name <= file->names.length ? file->names.items[name - 1] : NULL;
}

static bool take_stack(struct unwinder_client *client, const struct stack_reply *reply,
                       struct user_stack *stack)
{
    if (reply->header.size <= sizeof *reply)
        return false;
    stack->depth = (reply->header.size - sizeof *reply) / sizeof reply->frames[0];
    stack->is_whole = reply->is_whole;
    for (size_t i = 0; i < stack->depth; i++)
        stack->functions[i] = find_name(client, reply->frames[i].file, reply->frames[i].name);
    const struct entity *source = find_name(client, reply->frames[0].file, reply->source);
    stack->source = source ? source->name : NULL;
    stack->line = source ? reply->line : 0;
    client->awaited--;
    client->progress_at = clock_read(CLOCK_MONOTONIC);
    return true;
}

static enum unwind_result take_replies(struct unwinder_client *client, struct user_stack *stack)
{
    for (size_t left; (left = client->replies.length - client->taken) >= sizeof(uint64_t);) {
        const void *reply = client->replies.data + client->taken;
        const struct message_header *header = reply;
        if (header->size > REPLY_SIZE_MAX || header->size % sizeof(uint64_t) != 0)
            return UNWIND_FAILED;
        if (left < header->size)
            break;
        client->taken += header->size;
        if (header->kind == REPLY_STACK)
            return take_stack(client, reply, stack) ? UNWIND_DONE : UNWIND_FAILED;
        if (header->kind != REPLY_NAME || !take_name(client, reply))
            return UNWIND_FAILED;
    }
    return UNWIND_WAITING;
}

enum unwind_result unwinder_client_take(struct unwinder_client *client, unsigned generation,
                                        struct user_stack *stack)
{
    /* Names add up as programs come and go, and as JIT compilers make code. */
    if (client->files->name_bytes > UNWINDER_NAMES_MAX)
        stop(client);
    if (!client->process.pid || generation != client->generation)
        return UNWIND_FAILED;
    enum unwind_result result = take_replies(client, stack);
    if (result == UNWIND_FAILED) {
        stop_for_fault(client, "sent a bad reply");
    } else if (result == UNWIND_WAITING &&
               client->exchanged_at - client->progress_at > UNWINDER_TIMEOUT) {
        stop_for_fault(client, "hung");
        return UNWIND_FAILED;
    }
    return result;
}
