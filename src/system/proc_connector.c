#include "system/proc_connector.h"

#include <arpa/inet.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

enum {
    SOCKET_BUFFER = 4 << 20, /* about 10,000 messages; it takes memory only while they wait */
    MESSAGE_BUFFER = 1024,
    RENAMERS_KEPT = 64,
    REPEATS_PER_SECOND = 200, /* the most renames of tasks that were just renamed */
};

/* The kernel answers while it handles the request, so a timeout means that it never will. */
#define ANSWER_TIMEOUT (20 * MILLISECOND)

/* The values of proc_event.what. Linux 6.6 moved their enum, and C cannot name both. */
enum { WHAT_ANSWER = 0, WHAT_FORK = 1, WHAT_EXEC = 2, WHAT_UID = 4, WHAT_COMM = 0x200 };
#define WHAT_EXIT 0x80000000U

struct proc_connector {
    struct nl_sock *socket;
    change_handler *handler;
    void *context;
    uint32_t request; /* tells our answer from those to other listeners */
    bool answered;
    int refusal;    /* an errno */
    uint32_t drops; /* the socket's count, when last asked */
    bool overflowed;

    pid_t renamers[RENAMERS_KEPT]; /* tasks that were renamed recently, indexed by tid modulo the
                                      size */
    int64_t second_began;
    unsigned repeats; /* repeated renames in the current second */
    bool was_muted;
};

/* A message is a cn_msg and then a proc_event, which is not aligned there. */
static bool unpack(const void *payload, size_t length, struct cn_msg *head,
                   struct proc_event *event)
{
    size_t least = offsetof(struct proc_event, event_data) + sizeof event->event_data.fork;
    if (length < sizeof *head + least)
        return false;
    memcpy(head, payload, sizeof *head);
    memset(event, 0, sizeof *event);
    memcpy(event, (const char *)payload + sizeof *head, MIN(sizeof *event, length - sizeof *head));
    return head->id.idx == CN_IDX_PROC && head->id.val == CN_VAL_PROC;
}

bool proc_connector_parse(const void *payload, size_t length, struct change *change)
{
    struct cn_msg head;
    struct proc_event event;
    if (!unpack(payload, length, &head, &event))
        return false;
    /* Every event but a fork begins with the same two ids. */
    *change = (struct change){.pid = event.event_data.exec.process_tgid,
                              .tid = event.event_data.exec.process_pid};
    switch ((uint32_t)event.what) {
    case WHAT_FORK:
        change->pid = event.event_data.fork.child_tgid;
        change->tid = event.event_data.fork.child_pid;
        change->parent = event.event_data.fork.parent_tgid;
        change->kind = change->pid == change->tid ? CHANGE_FORK : CHANGE_THREAD;
        return true;
    case WHAT_EXEC:
        change->kind = CHANGE_EXEC;
        return true;
    case WHAT_UID:
        change->kind = CHANGE_USER;
        return true;
    case WHAT_COMM:
        change->kind = CHANGE_RENAME;
        return true;
    case WHAT_EXIT:
        change->kind = CHANGE_EXIT;
        return true;
    default:
        return false;
    }
}

static bool is_muted(const struct proc_connector *connector)
{
    return connector->repeats > REPEATS_PER_SECOND;
}

#define LOAD_FIELD(field)              \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, \
             NLMSG_HDRLEN + sizeof(struct cn_msg) + offsetof(struct proc_event, field))

/*
 * A flood of renames would fill the socket and cost a whole CPU, so a socket filter drops them in
 * the kernel: always those of threads, which nothing waits for, and while muted those of processes
 * too.
 */
static void filter_renames(const struct proc_connector *connector)
{
    struct sock_filter code[] = {
        LOAD_FIELD(what),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, htonl(WHAT_COMM), 0, 5),
        LOAD_FIELD(event_data.comm.process_pid),
        BPF_STMT(BPF_MISC | BPF_TAX, 0),
        LOAD_FIELD(event_data.comm.process_tgid),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_X, 0, !is_muted(connector), 0),
        BPF_STMT(BPF_RET | BPF_K, 0),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
    };
    struct sock_fprog filter = {COUNT_OF(code), code};
    setsockopt(proc_connector_fd(connector), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

static bool admit_rename(struct proc_connector *connector, pid_t tid)
{
    if (is_muted(connector))
        return false;
    pid_t *recent = &connector->renamers[(unsigned)tid % RENAMERS_KEPT];
    connector->repeats += *recent == tid;
    *recent = tid;
    if (is_muted(connector))
        filter_renames(connector);
    return true;
}

static void begin_second(struct proc_connector *connector, int64_t now)
{
    bool muted = is_muted(connector);
    connector->was_muted |= muted;
    connector->repeats = 0;
    connector->second_began = now;
    if (muted)
        filter_renames(connector);
}

static int on_message(struct nl_msg *message, void *argument)
{
    struct proc_connector *connector = argument;
    if (nlmsg_get_src(message)->nl_pid != 0)
        return NL_SKIP; /* not from the kernel */
    const void *payload = nlmsg_data(nlmsg_hdr(message));
    size_t length = (size_t)nlmsg_datalen(nlmsg_hdr(message));

    struct change change;
    struct cn_msg head;
    struct proc_event event;
    if (connector->answered) {
        if (proc_connector_parse(payload, length, &change) &&
            (change.kind != CHANGE_RENAME || admit_rename(connector, change.tid)))
            connector->handler(&change, connector->context);
    } else if (unpack(payload, length, &head, &event) && (uint32_t)event.what == WHAT_ANSWER &&
               head.ack == connector->request + 1) {
        connector->answered = true;
        connector->refusal = (int)event.event_data.ack.err;
    }
    return NL_SKIP;
}

static int send_request(struct proc_connector *connector, enum proc_cn_mcast_op operation)
{
    struct cn_msg head = {
        .id = {CN_IDX_PROC, CN_VAL_PROC}, .ack = connector->request, .len = sizeof operation};
    char payload[sizeof head + sizeof operation];
    memcpy(payload, &head, sizeof head);
    memcpy(payload + sizeof head, &operation, sizeof operation);
    return nl_send_simple(connector->socket, NLMSG_DONE, 0, payload, sizeof payload);
}

/* Returns 0 or a libnl error. */
static int subscribe(struct proc_connector *connector)
{
    struct nl_sock *socket = connector->socket;
    nl_socket_disable_seq_check(socket);
    nl_socket_disable_auto_ack(socket);
    nl_socket_disable_msg_peek(socket);
    nl_socket_set_msg_buf_size(socket, MESSAGE_BUFFER);
    /* The connector sends every event as NLMSG_DONE. */
    nl_socket_modify_cb(socket, NL_CB_FINISH, NL_CB_CUSTOM, on_message, connector);

    int status = nl_connect(socket, NETLINK_CONNECTOR);
    if (status >= 0)
        status = nl_socket_set_nonblocking(socket);
    if (status >= 0)
        status = nl_socket_add_membership(socket, CN_IDX_PROC);
    if (status < 0)
        return status;
    filter_renames(connector);
    int size = SOCKET_BUFFER;
    if (setsockopt(proc_connector_fd(connector), SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof size) !=
        0)
        nl_socket_set_buffer_size(socket, size, 0); /* as much as rmem_max allows */
    return MIN(send_request(connector, PROC_CN_MCAST_LISTEN), 0);
}

static void await_answer(struct proc_connector *connector)
{
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + 10 * ANSWER_TIMEOUT;
    struct pollfd readable = {.fd = proc_connector_fd(connector), .events = POLLIN};
    while (!connector->answered && poll(&readable, 1, ANSWER_TIMEOUT / MILLISECOND) > 0) {
        nl_recvmsgs_default(connector->socket);
        if (clock_read(CLOCK_MONOTONIC) > deadline)
            break; /* other listeners' events keep coming, but no answer */
    }
}

struct proc_connector *proc_connector_open(change_handler *handler, void *context,
                                           struct error *error)
{
    struct proc_connector *connector = xmalloc(sizeof *connector);
    struct nl_sock *socket = xnonnull(nl_socket_alloc());
    *connector = (struct proc_connector){socket, handler, context, .request = (uint32_t)gettid()};

    int status = subscribe(connector);
    if (status == 0)
        await_answer(connector);
    if (connector->answered && !connector->refusal)
        return connector;
    if (status != 0)
        error_fail(error, "netlink was refused (%s)", nl_geterror(status));
    else
        error_fail(error, connector->answered ? "netlink was refused" : "netlink is silent");
    proc_connector_close(connector);
    return NULL;
}

void proc_connector_close(struct proc_connector *connector)
{
    if (!connector)
        return;
    /* Closing the socket does not stop the kernel from making the messages. */
    if (connector->answered && !connector->refusal)
        send_request(connector, PROC_CN_MCAST_IGNORE);
    nl_socket_free(connector->socket);
    free(connector);
}

int proc_connector_fd(const struct proc_connector *connector)
{
    return nl_socket_get_fd(connector->socket);
}

bool proc_connector_receive(struct proc_connector *connector, int64_t duration)
{
    int64_t began = clock_read(CLOCK_MONOTONIC);
    if (began - connector->second_began > SECOND)
        begin_second(connector, began);
    do {
        int status = nl_recvmsgs_default(connector->socket);
        if (status == -NLE_NOMEM)
            connector->overflowed = true;
        else if (status < 0)
            return status == -NLE_AGAIN;
    } while (clock_read(CLOCK_MONOTONIC) - began < duration);
    return false;
}

bool proc_connector_take_muted(struct proc_connector *connector)
{
    bool muted = connector->was_muted || is_muted(connector);
    connector->was_muted = false;
    return muted;
}

uint64_t proc_connector_take_losses(struct proc_connector *connector)
{
    /* The kernel reports an overflow once, and goes on dropping until the queue has emptied. */
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    socklen_t size = sizeof memory;
    if (getsockopt(proc_connector_fd(connector), SOL_SOCKET, SO_MEMINFO, memory, &size) != 0)
        memory[SK_MEMINFO_DROPS] = connector->drops + connector->overflowed;
    uint32_t lost = memory[SK_MEMINFO_DROPS] - connector->drops;
    connector->drops = memory[SK_MEMINFO_DROPS];
    connector->overflowed = false;
    return lost;
}
