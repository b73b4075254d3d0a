#include "collect/profile/profiler.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "data/profile_builder.h"
#include "util/alloc.h"
#include "util/capabilities.h"
#include "util/debug_log.h"
#include "util/file.h"

/* A thread that has not ended after this time is stuck, and ends with the process. */
#define EXIT_TIMEOUT SECOND

/* After this time without a profile, samples are more likely lost than late. */
#define STUCK_TIME (5 * SECOND)

struct profiler {
    struct sampling_setup setup;
    pthread_t thread;
    int wake; /* an eventfd that says that there is an order */
    _Atomic pid_t unwinder;

    /* Only the profiler's thread uses these. */
    struct profile_request request;
    struct sampling *sampling;
    struct profile_info info; /* if there is a request and no sampling, this says why */
    bool was_reopened;        /* at the start of this interval, which left a gap */

    /* Only the sampler's thread uses these. */
    struct profile_info last_info;
    int64_t sent_at;
    int64_t received_at;

    pthread_mutex_t lock;
    pthread_cond_t answered;
    struct profiler_order order;
    uint64_t orders; /* the start counts as the first */
    uint64_t answers;
    bool quit;
    struct profile *profile; /* finished, and not received yet */
    struct error failure;    /* of the start */
    bool out_of_memory;
};

/* Later requests can come at any time, and the thread cannot regain what it has dropped. */
static uint64_t needed_capabilities(const struct pmu_support *machine)
{
    bool needs_admin = pmu_support_is_locked_down(machine) ||
                       !capability_is_effective(CAP_CHECKPOINT_RESTORE) ||
                       !capability_is_effective(CAP_PERFMON);
    return CAPABILITY_BIT(CAP_PERFMON) | CAPABILITY_BIT(CAP_IPC_LOCK) | CAPABILITY_BIT(CAP_SYSLOG) |
           CAPABILITY_BIT(CAP_SYS_PTRACE) | CAPABILITY_BIT(CAP_DAC_READ_SEARCH) |
           CAPABILITY_BIT(CAP_CHECKPOINT_RESTORE) | CAPABILITY_BIT(CAP_SETUID) |
           CAPABILITY_BIT(CAP_SETGID) | CAPABILITY_BIT(CAP_KILL) |
           (needs_admin ? CAPABILITY_BIT(CAP_SYS_ADMIN) : 0);
}

static bool change_request(struct profiler *profiler, const struct profile_request *request,
                           struct error *error)
{
    struct profile_info *info = &profiler->info;
    sampling_close(profiler->sampling);
    profiler->request = *request;
    profiler->sampling =
        request->frequency ? sampling_open(&profiler->setup, request, info, error) : NULL;
    if (profiler->sampling || !request->frequency)
        return true;
    debug_log("profile: %s", error->message);
    info->flags |= PROFILE_FAILED;
    text_copy(info->notice, sizeof info->notice, error->message);
    return false;
}

static struct profile *empty_profile(const struct profile_info *info)
{
    struct profile_builder builder;
    profile_builder_init(&builder, info);
    return profile_builder_finish(&builder);
}

/* Takes over both. `earlier` may be NULL, and is dropped if it was for another request. */
static struct profile *join(struct profile *earlier, struct profile *later)
{
    if (!earlier || !later || strcmp(earlier->info.event, later->info.event) != 0 ||
        !profile_target_equal(&earlier->info.target, &later->info.target)) {
        profile_release(earlier);
        return later;
    }
    struct profile_builder builder;
    profile_builder_init(&builder, &later->info);
    profile_info_add(&builder.profile->info, &earlier->info);
    profile_builder_merge(&builder, earlier, NULL, NULL);
    profile_builder_merge(&builder, later, NULL, NULL);
    profile_release(earlier);
    profile_release(later);
    return profile_builder_finish(&builder);
}

static struct profile *take_profile(struct profiler *profiler)
{
    pthread_mutex_lock(&profiler->lock);
    struct profile *profile = profiler->profile;
    profiler->profile = NULL;
    pthread_mutex_unlock(&profiler->lock);
    return profile;
}

static void answer(struct profiler *profiler, uint64_t order, struct profile *profile)
{
    profile = join(take_profile(profiler), profile);
    profiler->unwinder = profiler->sampling ? sampling_unwinder(profiler->sampling) : 0;
    pthread_mutex_lock(&profiler->lock);
    profiler->profile = profile;
    profiler->answers = order;
    pthread_cond_signal(&profiler->answered);
    pthread_mutex_unlock(&profiler->lock);
}

/* Returns false when the thread is to end. */
static bool follow_order(struct profiler *profiler)
{
    eventfd_t written;
    if (profiler->sampling)
        sampling_run(profiler->sampling, profiler->wake);
    eventfd_read(profiler->wake, &written);
    pthread_mutex_lock(&profiler->lock);
    struct profiler_order order = profiler->order;
    uint64_t number = profiler->orders;
    bool is_new = number > profiler->answers;
    bool quit = profiler->quit;
    profiler->order.pids = NULL;
    profiler->order.pid_count = 0;
    pthread_mutex_unlock(&profiler->lock);

    struct sampling *sampling = profiler->sampling;
    if (is_new && !quit) {
        struct profile *profile = NULL;
        if (sampling)
            profile = sampling_end_interval(sampling, order.pids, order.pid_count, order.deadline);
        else if (profiler->request.frequency)
            profile = empty_profile(&profiler->info);
        if (profile && profiler->was_reopened)
            profile->info.flags |= PROFILE_PARTIAL;
        answer(profiler, number, profile);
        /* A CPU that is just coming or going can make the first attempt fail. */
        bool is_same = profile_request_equal(&order.request, &profiler->request);
        profiler->was_reopened =
            is_same && (sampling ? sampling_is_outdated(sampling) : profiler->was_reopened);
        if (!is_same || profiler->was_reopened)
            change_request(profiler, &order.request, &(struct error){0});
    }
    free(order.pids);
    return !quit;
}

static void run_profiler(void *argument)
{
    struct profiler *profiler = argument;
    struct profile_request first = profiler->request;
    struct error error;
    pthread_setname_np(pthread_self(), SCOPE_HELPER_PREFIX "profiler");
    bool started = capabilities_keep(needed_capabilities(&profiler->setup.machine), &error) &&
                   change_request(profiler, &first, &error);
    if (!started)
        profiler->failure = error;
    answer(profiler, 1, NULL);
    while (started && follow_order(profiler))
        continue;
    sampling_close(profiler->sampling);
}

static void *run_thread(void *argument)
{
    struct profiler *profiler = argument;
    if (!catch_out_of_memory(run_profiler, profiler)) {
        pthread_mutex_lock(&profiler->lock);
        profiler->out_of_memory = true;
        pthread_cond_signal(&profiler->answered);
        pthread_mutex_unlock(&profiler->lock);
    }
    return NULL;
}

/* Returns whether the last order has its answer. */
static bool await_answer(struct profiler *profiler, int64_t deadline)
{
    struct timespec until = clock_timespec(deadline);
    pthread_mutex_lock(&profiler->lock);
    while (profiler->answers < profiler->orders && !profiler->out_of_memory &&
           pthread_cond_timedwait(&profiler->answered, &profiler->lock, &until) != ETIMEDOUT)
        continue;
    bool answered = profiler->answers == profiler->orders;
    bool failed = profiler->out_of_memory;
    pthread_mutex_unlock(&profiler->lock);
    if (failed)
        out_of_memory();
    return answered;
}

static void destroy(struct profiler *profiler)
{
    profile_release(profiler->profile);
    free(profiler->order.pids);
    file_close(&profiler->wake);
    pthread_cond_destroy(&profiler->answered);
    free(profiler);
}

struct profiler *profiler_start(const struct sampling_setup *setup,
                                const struct profile_request *request, struct error *error)
{
    struct profiler *profiler = xmalloc(sizeof *profiler);
    *profiler = (struct profiler){*setup, .wake = eventfd(0, EFD_CLOEXEC), .request = *request,
                                  .lock = PTHREAD_MUTEX_INITIALIZER, .orders = 1};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&profiler->answered, &attributes);
    if (profiler->wake < 0 ||
        (errno = pthread_create(&profiler->thread, NULL, run_thread, profiler)) != 0) {
        error_system(error, "cannot start the profiler's thread");
        destroy(profiler);
        return NULL;
    }
    if (!request->frequency)
        return profiler;
    while (!await_answer(profiler, clock_read(CLOCK_MONOTONIC) + HOUR))
        continue;
    profiler->last_info = profiler->info;
    if (error_pass(error, &profiler->failure))
        return profiler;
    profiler_free(profiler);
    return NULL;
}

void profiler_free(struct profiler *profiler)
{
    pthread_mutex_lock(&profiler->lock);
    profiler->quit = true;
    pthread_mutex_unlock(&profiler->lock);
    eventfd_write(profiler->wake, 1);
    struct timespec until = clock_timespec(clock_read(CLOCK_REALTIME) + EXIT_TIMEOUT);
    if (pthread_timedjoin_np(profiler->thread, NULL, &until) != 0)
        pthread_detach(profiler->thread);
    else if (profiler->out_of_memory)
        out_of_memory();
    else
        destroy(profiler);
}

void profiler_send(struct profiler *profiler, struct profiler_order order)
{
    profiler->sent_at = clock_read(CLOCK_MONOTONIC);
    pthread_mutex_lock(&profiler->lock);
    pid_t *unread = profiler->order.pids;
    profiler->order = order;
    profiler->orders++;
    pthread_mutex_unlock(&profiler->lock);
    free(unread);
    eventfd_write(profiler->wake, 1);
}

/* The thread gives up on the unwinder at the order's deadline, and then needs time to answer. */
struct profile *profiler_receive(struct profiler *profiler)
{
    int64_t deadline = profiler->order.deadline;
    bool answered = await_answer(profiler, deadline + (deadline - profiler->sent_at) / 4);
    struct profile *profile = take_profile(profiler);
    if (profile)
        profiler->last_info = profile->info;
    if (profile || !profiler->received_at)
        profiler->received_at = deadline;
    if (answered || !profiler->last_info.frequency)
        return profile;
    struct profile_info info = profiler->last_info;
    info.flags |= PROFILE_LATE;
    info.duration = 0;
    info.lost_samples = info.lost_weight = 0;
    if (deadline - profiler->received_at > STUCK_TIME) {
        info.flags |= PROFILE_PARTIAL;
        text_copy(info.notice, sizeof info.notice,
                  "The sampling is stuck, probably on a file system that does not answer.");
    }
    return join(profile, empty_profile(&info));
}

pid_t profiler_unwinder(const struct profiler *profiler)
{
    return profiler->unwinder;
}
