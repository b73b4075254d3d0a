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
#include "util/debug_log.h"
#include "util/file.h"

/* The length of an interval that is cut short: brief, yet long enough for useful counts. */
#define SHORT_INTERVAL (100 * MILLISECOND)

/* The length of the first interval of a profile, which must hold enough samples to show. */
#define FIRST_PROFILE_INTERVAL (500 * MILLISECOND)

enum request { REQUEST_NONE, REQUEST_FINISH, REQUEST_QUIT };

/* What woke the thread. The collector with index i has WAKE_COLLECTOR + i. */
enum { WAKE_TIMER, WAKE_CONTROL, WAKE_COMMAND, WAKE_COLLECTOR };
enum { WAKE_KINDS = WAKE_COLLECTOR + COLLECTORS_MAX };

struct sampler {
    struct sampler_options options;
    struct run run;
    struct snapshot_queue queue;
    pthread_t thread;
    sem_t ready;
    bool started;
    atomic_bool out_of_memory;

    /* The main thread sets these under the lock, and then writes to the eventfd `control`. */
    pthread_mutex_t lock;
    struct sampling_config wanted;
    enum request request;
    int control;
};

/* The state that only the sampler's thread uses. */
struct loop {
    struct snapshot_builder builder;
    struct sampling_config config;
    enum request request;
    int epoll;
    int timer;
    int command; /* a pidfd; without one, the command's end is found at the next tick */
    int64_t due;
    uint64_t published;
    struct profile_request profile; /* of the interval that is under way */
};

static bool watch(const struct loop *loop, int fd, size_t wake)
{
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = wake};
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
    pid_t command = options->builder.scope->command;
    /* These descriptors are opened first, so that the engine's budget allows for them. */
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    loop->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (loop->epoll < 0 || loop->timer < 0)
        return error_system(error, "cannot create the sampler's timer");
    loop->command = command ? (int)syscall(SYS_pidfd_open, command, 0) : -1;
    if (!snapshot_builder_open(&loop->builder, &options->builder, &loop->config.detail,
                               loop->config.interval, &sampler->run, error))
        return false;
    bool watching = watch(loop, loop->timer, WAKE_TIMER) &&
                    watch(loop, sampler->control, WAKE_CONTROL) &&
                    watch(loop, loop->command, WAKE_COMMAND);
    for (size_t i = 0; watching && i < loop->builder.collector_count; i++)
        watching = watch(loop, loop->builder.collectors[i]->fd, WAKE_COLLECTOR + i);
    if (!watching)
        return error_system(error, "cannot set up the sampler's epoll");
    int64_t first =
        options->interactive ? MIN(SHORT_INTERVAL, loop->config.interval) : loop->config.interval;
    set_due(loop, loop->builder.interval_start + first);
    return true;
}

static bool has_new_profile(const struct loop *loop)
{
    const struct profile_request *wanted = &loop->config.detail.profile;
    return wanted->frequency && !profile_request_equal(wanted, &loop->profile);
}

static void take_requests(struct sampler *sampler, struct loop *loop)
{
    eventfd_t written;
    eventfd_read(sampler->control, &written);
    struct sampling_config old = loop->config;
    pthread_mutex_lock(&sampler->lock);
    loop->config = sampler->wanted;
    loop->request = sampler->request;
    pthread_mutex_unlock(&sampler->lock);

    const struct sampling_detail *detail = &loop->config.detail;
    if (loop->config.interval != old.interval)
        set_due(loop, loop->builder.interval_start + loop->config.interval);
    if (sampler->options.interactive &&
        (!event_mask_is_subset(detail->events, old.detail.events) ||
         detail->idle > old.detail.idle || detail->threads > old.detail.threads ||
         has_new_profile(loop) || (detail->focus && detail->focus != old.detail.focus)))
        set_due(loop, MIN(loop->due, loop->builder.interval_start + SHORT_INTERVAL));
}

/* Ticks keep to their grid. After a stall they start anew, rather than catch up. */
static void schedule(struct loop *loop, int64_t interval)
{
    int64_t delay = loop->builder.interval_start - loop->due;
    bool on_time = delay < interval / 2;
    if (!on_time)
        debug_log("sampler: a tick came %.3f s late", clock_seconds(delay));
    set_due(loop, (on_time ? loop->due : loop->builder.interval_start) + interval);
}

/* Returns false after the last snapshot, or a failure. */
static bool tick(struct sampler *sampler, struct loop *loop, struct error *error)
{
    int64_t next = loop->config.interval;
    if (sampler->options.interactive && has_new_profile(loop))
        next = MIN(next, FIRST_PROFILE_INTERVAL);
    loop->profile = loop->config.detail.profile;
    loop->builder.is_last =
        loop->request == REQUEST_FINISH || loop->published + 1 == sampler->options.iterations;
    struct snapshot *snapshot =
        snapshot_builder_collect(&loop->builder, &loop->config.detail, next, error);
    if (!snapshot)
        return false;
    bool last = loop->request == REQUEST_FINISH || loop->builder.run_ended;
    loop->published += snapshot_queue_post(&sampler->queue, snapshot, last);
    schedule(loop, next);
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
            woken[events[i].data.u64] = true;

        if (woken[WAKE_CONTROL])
            take_requests(sampler, loop);
        if (loop->request == REQUEST_QUIT)
            return;
        struct snapshot_builder *builder = &loop->builder;
        for (size_t i = 0; i < builder->collector_count; i++)
            if (woken[WAKE_COLLECTOR + i] &&
                !snapshot_builder_handle_events(builder, builder->collectors[i], error))
                return;
        if (woken[WAKE_COMMAND])
            file_close(&loop->command);
        bool due = woken[WAKE_TIMER] && clock_read(CLOCK_MONOTONIC) >= loop->due;
        if ((due || builder->wants_tick || woken[WAKE_COMMAND] ||
             loop->request == REQUEST_FINISH) &&
            !tick(sampler, loop, error))
            return;
    }
}

static void run_sampler(void *argument)
{
    struct sampler *sampler = argument;
    struct loop loop = {.config = sampler->options.config, .command = -1};
    struct error error = {0};
    bool started = open_loop(sampler, &loop, &error);
    sampler->started = started;
    sem_post(&sampler->ready);
    if (started) {
        error = (struct error){0};
        run_loop(sampler, &loop, &error);
    }
    snapshot_queue_close(&sampler->queue, &error);
    snapshot_builder_close(&loop.builder);
    file_close(&loop.command);
    file_close(&loop.timer);
    file_close(&loop.epoll);
}

/* If memory runs out, the queued snapshots are still delivered before pmctop ends. */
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
    sampler->options = *options;
    sampler->wanted = options->config;
    sampler->control = -1;
    pthread_mutex_init(&sampler->lock, NULL);
    sem_init(&sampler->ready, 0, 0);
    if (start_thread(sampler, error))
        return sampler;
    destroy(sampler);
    return NULL;
}

/* A NULL `config` keeps the configuration, and REQUEST_NONE keeps any earlier request. */
static void send_request(struct sampler *sampler, const struct sampling_config *config,
                         enum request request)
{
    pthread_mutex_lock(&sampler->lock);
    if (config)
        sampler->wanted = *config;
    sampler->request = MAX(sampler->request, request);
    pthread_mutex_unlock(&sampler->lock);
    eventfd_write(sampler->control, 1);
}

void sampler_configure(struct sampler *sampler, const struct sampling_config *config)
{
    send_request(sampler, config, REQUEST_NONE);
}

void sampler_finish(struct sampler *sampler)
{
    send_request(sampler, NULL, REQUEST_FINISH);
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    send_request(sampler, NULL, REQUEST_QUIT);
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
