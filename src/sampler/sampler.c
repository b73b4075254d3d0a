#include "sampler/sampler.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "sampler/snapshot_queue.h"
#include "util/alloc.h"
#include "util/file.h"

/* The length of an interval that is cut short for a watcher: brief, yet long enough to mean
 * something. */
#define GLANCE (100 * MILLISECOND)

enum order { ORDER_GO_ON, ORDER_FINISH, ORDER_QUIT };
enum wake { WAKE_TIMER, WAKE_CONTROL, WAKE_PROCESSES, WAKE_COMMAND, WAKE_KINDS };

struct sampler {
    struct sampler_options options;
    struct run run;
    struct snapshot_queue queue;
    pthread_t thread;
    sem_t ready;
    bool started;
    atomic_bool out_of_memory;

    /* From the main thread, which then writes to `control`. */
    pthread_mutex_t lock;
    struct sampling_config wanted;
    enum order order;
    int control;
};

/* What only the thread uses. */
struct loop {
    struct source source;
    struct sampling_config pace;
    enum order order;
    int epoll;
    int timer;
    int command; /* a pidfd; without one, the command's end is found at the next tick */
    int64_t due;
    uint64_t published;
};

static bool watch(const struct loop *loop, int fd, enum wake wake)
{
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = wake};
    return fd < 0 || epoll_ctl(loop->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void set_due(struct loop *loop, int64_t due)
{
    struct itimerspec when = {.it_value = clock_timespec(due)};
    timerfd_settime(loop->timer, TFD_TIMER_ABSTIME, &when, NULL);
    loop->due = due;
}

static bool open_loop(struct sampler *sampler, struct loop *loop, struct error *error)
{
    const struct sampler_options *options = &sampler->options;
    pid_t command = options->source.scope->command;
    /* These come first, so that the budget of descriptors allows for them. */
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    loop->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (loop->epoll < 0 || loop->timer < 0)
        return error_system(error, "cannot create the sampler's timer");
    loop->command = command ? (int)syscall(SYS_pidfd_open, command, 0) : -1;
    if (!source_open(&loop->source, &options->source, &loop->pace.detail, loop->pace.interval,
                     &sampler->run, error))
        return false;
    if (!watch(loop, loop->timer, WAKE_TIMER) || !watch(loop, sampler->control, WAKE_CONTROL) ||
        !watch(loop, source_fd(&loop->source), WAKE_PROCESSES) ||
        !watch(loop, loop->command, WAKE_COMMAND))
        return error_system(error, "cannot set up the sampler's epoll");
    int64_t first = options->eager ? MIN(GLANCE, loop->pace.interval) : loop->pace.interval;
    set_due(loop, loop->source.began + first);
    return true;
}

static void take_orders(struct sampler *sampler, struct loop *loop)
{
    eventfd_t written;
    eventfd_read(sampler->control, &written);
    struct sampling_config old = loop->pace;
    pthread_mutex_lock(&sampler->lock);
    loop->pace = sampler->wanted;
    loop->order = sampler->order;
    pthread_mutex_unlock(&sampler->lock);

    const struct sampling_detail *detail = &loop->pace.detail;
    if (loop->pace.interval != old.interval)
        set_due(loop, loop->source.began + loop->pace.interval);
    if (sampler->options.eager &&
        (!event_mask_is_subset(detail->events, old.detail.events) ||
         detail->idle > old.detail.idle || detail->threads > old.detail.threads ||
         (detail->focus && detail->focus != old.detail.focus)))
        set_due(loop, MIN(loop->due, loop->source.began + GLANCE));
}

/* Ticks keep to their grid. After a stall they start anew, rather than catch up. */
static void schedule(struct loop *loop)
{
    int64_t interval = loop->pace.interval;
    bool on_time = loop->source.began - loop->due < interval / 2;
    int64_t due = (on_time ? loop->due : loop->source.began) + interval;
    set_due(loop, due);
}

/* Returns false after the last snapshot, or a failure. */
static bool tick(struct sampler *sampler, struct loop *loop, struct error *error)
{
    struct snapshot *snapshot =
        source_collect(&loop->source, &loop->pace.detail, loop->pace.interval, error);
    if (!snapshot)
        return false;
    bool last = loop->order == ORDER_FINISH || source_is_over(&loop->source);
    loop->published += snapshot_queue_post(&sampler->queue, snapshot, last);
    schedule(loop);
    return !last && (!sampler->options.iterations || loop->published < sampler->options.iterations);
}

static void run_loop(struct sampler *sampler, struct loop *loop, struct error *error)
{
    for (;;) {
        struct epoll_event events[WAKE_KINDS];
        bool woken[WAKE_KINDS] = {false};
        int count = epoll_wait(loop->epoll, events, WAKE_KINDS, -1);
        if (count < 0 && errno != EINTR) {
            error_system(error, "the sampler cannot wait");
            return;
        }
        for (int i = 0; i < count; i++)
            woken[events[i].data.u32] = true;

        if (woken[WAKE_CONTROL])
            take_orders(sampler, loop);
        if (loop->order == ORDER_QUIT)
            return;
        if (woken[WAKE_PROCESSES] && !source_follow(&loop->source, error))
            return;
        bool ended = source_is_due(&loop->source);
        if (woken[WAKE_COMMAND])
            file_close(&loop->command);
        bool due = woken[WAKE_TIMER] && clock_read(CLOCK_MONOTONIC) >= loop->due;
        if ((due || ended || woken[WAKE_COMMAND] || loop->order == ORDER_FINISH) &&
            !tick(sampler, loop, error))
            return;
    }
}

static void run_sampler(void *argument)
{
    struct sampler *sampler = argument;
    struct loop loop = {.pace = sampler->options.pace, .command = -1};
    struct error error = {0};
    bool started = open_loop(sampler, &loop, &error);
    sampler->started = started;
    sem_post(&sampler->ready);
    if (started) {
        error = (struct error){0};
        run_loop(sampler, &loop, &error);
    }
    snapshot_queue_close(&sampler->queue, &error);
    source_close(&loop.source);
    file_close(&loop.command);
    file_close(&loop.timer);
    file_close(&loop.epoll);
}

/* The snapshots that are in the queue are still delivered, before the main thread ends pmctop. */
static void *run_thread(void *argument)
{
    struct sampler *sampler = argument;
    if (!catch_out_of_memory(run_sampler, sampler)) {
        sampler->out_of_memory = true;
        snapshot_queue_close(&sampler->queue, &(struct error){0});
        sem_post(&sampler->ready);
    }
    return NULL;
}

static void destroy(struct sampler *sampler)
{
    snapshot_queue_destroy(&sampler->queue);
    file_close(&sampler->control);
    sem_destroy(&sampler->ready);
    free(sampler);
}

static bool start_thread(struct sampler *sampler, struct error *error)
{
    if (!snapshot_queue_init(&sampler->queue, error))
        return false;
    sampler->control = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (sampler->control < 0)
        return error_system(error, "cannot create an eventfd");
    errno = pthread_create(&sampler->thread, NULL, run_thread, sampler);
    if (errno)
        return error_system(error, "cannot start the sampler's thread");
    while (sem_wait(&sampler->ready) != 0)
        continue;
    if (sampler->started)
        return true;
    pthread_join(sampler->thread, NULL);
    sampler_is_done(sampler, error);
    return false;
}

struct sampler *sampler_start(const struct sampler_options *options, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    if (!sampler) {
        error_no_memory(error);
        return NULL;
    }
    sampler->options = *options;
    sampler->wanted = options->pace;
    sampler->control = -1;
    pthread_mutex_init(&sampler->lock, NULL);
    sem_init(&sampler->ready, 0, 0);
    if (start_thread(sampler, error))
        return sampler;
    destroy(sampler);
    return NULL;
}

/* Either argument may leave things as they are: a NULL pace, or ORDER_GO_ON. */
static void tell(struct sampler *sampler, const struct sampling_config *pace, enum order order)
{
    pthread_mutex_lock(&sampler->lock);
    if (pace)
        sampler->wanted = *pace;
    sampler->order = MAX(sampler->order, order);
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->control, 1);
}

void sampler_configure(struct sampler *sampler, const struct sampling_config *pace)
{
    tell(sampler, pace, ORDER_GO_ON);
}

void sampler_finish(struct sampler *sampler)
{
    tell(sampler, NULL, ORDER_FINISH);
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    tell(sampler, NULL, ORDER_QUIT);
    pthread_join(sampler->thread, NULL);
    if (sampler->out_of_memory)
        out_of_memory();
    destroy(sampler);
}

const struct run *sampler_run(const struct sampler *sampler)
{
    return &sampler->run;
}

int sampler_fd(const struct sampler *sampler)
{
    return sampler->queue.fd;
}

struct snapshot *sampler_take(struct sampler *sampler)
{
    return snapshot_queue_take(&sampler->queue);
}

bool sampler_is_done(struct sampler *sampler, struct error *error)
{
    bool done = snapshot_queue_is_done(&sampler->queue, error);
    if (done && sampler->out_of_memory)
        out_of_memory();
    return done;
}
