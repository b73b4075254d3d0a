#include "app/compare/profiled_run.h"

#include <stdlib.h>

#include "config/interval.h"
#include "sampler/sampler.h"
#include "util/alloc.h"

static bool add_profile(struct profile_builder *sum, const struct profile *profile,
                        struct error *error)
{
    if (!profile)
        return true;
    if (profile->info.flags & PROFILE_FAILED)
        return error_fail(error, "there is no profile. %s", profile->info.notice);
    if (sum->profile)
        profile_info_add(&sum->profile->info, &profile->info);
    else
        profile_builder_init(sum, &profile->info);
    profile_builder_merge(sum, profile, NULL, NULL);
    return true;
}

/* The profiler's thread may be stuck if the last profile is late, and no other run must start then.
 */
static bool follow(struct sampler *sampler, struct launcher *launcher, struct profile_builder *sum,
                   struct error *error)
{
    bool late = false;
    while (!sampler_is_done(sampler, error)) {
        launcher_wait(launcher, sampler_fd(sampler));
        workload_reap_orphans(&launcher->workload);
        struct snapshot *snapshot = sampler_take(sampler);
        bool added = !snapshot || add_profile(sum, snapshot->profile, error);
        if (snapshot && snapshot->profile)
            late = snapshot->profile->info.flags & PROFILE_LATE;
        snapshot_release(snapshot);
        if (!added)
            return false;
    }
    return error->kind == ERROR_NONE &&
           (!late ||
            error_fail(error,
                       "the profile of %s was not finished in time. A file system may be stuck",
                       launcher->workload.argv[0]));
}

bool profiled_run(const struct run_meter *meter, struct launcher *launcher,
                  const struct profile_request *request, const char *program,
                  struct profile_builder *sum, struct error *error)
{
    const struct setup *setup = meter->setup;
    struct scope *scope = xcalloc(1, sizeof *scope);
    scope->command = launcher->workload.pid;
    scope->orphans = &launcher->workload.orphans;
    struct sampler_options options = {
        {"/proc", meter->engine.ops->name, program, &setup->machine, &setup->events, scope,
         .program_rules = setup->program_rules},
        .config = {INTERVAL_DEFAULT,
                   {.events = event_mask_first(EVENT_TASK_CLOCK + 1), .profile = *request}},
    };
    struct sampler *sampler = sampler_start(&options, error);
    bool ok = sampler && workload_start(&launcher->workload, error) &&
              follow(sampler, launcher, sum, error);
    sampler_free(sampler);
    free(scope);
    return ok;
}
