#include "analysis/function_gains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash_map.h"
#include "util/text.h"

/* The chance that noise alone gets any function listed is below this. */
static const double false_alarms = 0.02;

/* With enough samples, any drift of the machine is significant. Smaller changes are left out. */
static const double least_of_itself = 0.1;
static const double least_of_all = 0.01;

/*
 * The period of an event follows the load, and a profile keeps only the sum of the periods at each
 * place. So the variance of such a weight is taken to be this many times that of even periods.
 */
static const double uneven_periods = 3;

/* One function's samples on both sides. */
struct paired_function {
    struct entity *function;
    struct sample_sum self[SIDES];
    double squares[SIDES]; /* the sum of the squares of the samples' weights */
};

struct pairing {
    const struct profile *profiles[SIDES];
    double extents[SIDES]; /* seconds, or runs */
    bool wants_shares;
    size_t length;
    struct paired_function *functions;
};

bool profiles_are_comparable(const struct profile *before, const struct profile *after)
{
    return before && after && strcmp(before->info.event, after->info.event) == 0 &&
           !((before->info.flags ^ after->info.flags) & PROFILE_USER_ONLY);
}

static void pair_functions(struct pairing *pairing)
{
    struct map indexes = {0};
    size_t most =
        pairing->profiles[BEFORE]->functions.length + pairing->profiles[AFTER]->functions.length;
    pairing->functions = xcalloc(most + 1, sizeof *pairing->functions);
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = pairing->profiles[side];
        for (size_t i = 0; i < profile->sample_count; i++) {
            const struct profile_sample *sample = &profile->samples[i];
            struct entity *function = profile_function(profile, sample->stack);
            size_t index = map_index(&indexes, function->id, pairing->length);
            struct paired_function *paired = &pairing->functions[index];
            pairing->length += index == pairing->length;
            paired->function = function;
            paired->self[side].count += sample->count;
            paired->self[side].weight += sample->weight;
            paired->squares[side] += pow((double)sample->weight, 2) / (double)MAX(sample->count, 1);
        }
    }
    map_free(&indexes, NULL);
}

/* What one sample of the function stands for. A few heavy samples are little evidence. */
static double sample_weight(const struct pairing *pairing, const struct paired_function *paired,
                            int side)
{
    side = pairing->profiles[side]->weight ? side : !side;
    const struct profile *profile = pairing->profiles[side];
    double mean = fmax(paired->squares[side] / (double)MAX(paired->self[side].weight, 1),
                       (double)MAX(profile->weight, 1) / (double)MAX(profile->count, 1));
    return profile->info.in_nanoseconds ? mean : uneven_periods * mean;
}

/*
 * Whether the function's weight for each unit of `extents` differs between the sides. This is the
 * likelihood-ratio test of two Poisson rates, which also holds for few samples. Each function is
 * another chance of a false alarm, so the threshold rises with their number.
 */
static bool differs(const struct pairing *pairing, const struct paired_function *paired,
                    const double extents[SIDES])
{
    double rates[SIDES];
    double samples[SIDES];
    double exposures[SIDES];
    double whole = 0;
    for (int side = 0; side < SIDES; side++) {
        if (extents[side] <= 0)
            return false;
        double each = sample_weight(pairing, paired, side);
        rates[side] = (double)paired->self[side].weight / extents[side];
        samples[side] = (double)paired->self[side].weight / each;
        exposures[side] = extents[side] / each;
        whole = fmax(whole, (double)pairing->profiles[side]->weight / extents[side]);
    }
    double pooled = (samples[BEFORE] + samples[AFTER]) / (exposures[BEFORE] + exposures[AFTER]);
    double evidence = 0;
    for (int side = 0; side < SIDES; side++)
        evidence += samples[side] > 0 ? samples[side] * log(rates[side] / pooled) : 0;
    return evidence > log((double)pairing->length / false_alarms) &&
           fabs(rates[AFTER] - rates[BEFORE]) >=
               fmax(least_of_itself * fmin(rates[BEFORE], rates[AFTER]), least_of_all * whole);
}

/* Whether so many samples may be missing that this alone could make an amount look lower. */
static bool lacks_samples(const struct profile *profile)
{
    return profile->info.flags & (PROFILE_THROTTLED | PROFILE_PARTIAL) ||
           (double)profile->info.lost_weight > least_of_itself / 2 * (double)profile->weight;
}

/* Returns false if the function did not change. */
static bool judge(const struct pairing *pairing, const struct paired_function *paired,
                  struct function_change *change)
{
    double weights[SIDES];
    *change = (struct function_change){.function = paired->function};
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = pairing->profiles[side];
        weights[side] = (double)profile->weight;
        change->samples[side] = paired->self[side].count;
        change->share[side] = profile_share(profile, paired->self[side]);
        change->amount[side] =
            (struct value){(double)paired->self[side].weight / pairing->extents[side],
                           change->share[side].quality & QUALITY_SCALED};
    }
    change->gained = change->amount[AFTER].number > change->amount[BEFORE].number;
    bool doubtful = lacks_samples(pairing->profiles[change->gained ? BEFORE : AFTER]);
    if (!doubtful && differs(pairing, paired, pairing->extents))
        return true;
    change->only_share = true;
    change->gained = change->share[AFTER].number > change->share[BEFORE].number;
    return (pairing->wants_shares || doubtful) && differs(pairing, paired, weights);
}

static double size_of(const struct function_change *change)
{
    const struct value *values = change->only_share ? change->share : change->amount;
    return fabs(values[AFTER].number - values[BEFORE].number);
}

static int by_size(const void *left, const void *right)
{
    const struct function_change *a = left;
    const struct function_change *b = right;
    if (a->gained != b->gained)
        return COMPARE(b->gained, a->gained);
    if (a->only_share != b->only_share)
        return COMPARE(a->only_share, b->only_share);
    int order = COMPARE(size_of(b), size_of(a));
    return order != 0 ? order : COMPARE(a->function->id, b->function->id);
}

static void compare(struct function_gains *gains, struct pairing pairing)
{
    const struct profile *const *profiles = pairing.profiles;
    function_gains_free(gains);
    gains->compared = profiles_are_comparable(profiles[BEFORE], profiles[AFTER]) &&
                      pairing.extents[BEFORE] > 0 && pairing.extents[AFTER] > 0;
    if (!gains->compared)
        return;
    gains->in_nanoseconds = profiles[BEFORE]->info.in_nanoseconds;
    text_copy(gains->event, sizeof gains->event, profiles[BEFORE]->info.event);
    for (int side = 0; side < SIDES; side++)
        gains->samples[side] = profiles[side]->count;
    pair_functions(&pairing);
    size_t capacity = 0;
    for (size_t i = 0; i < pairing.length; i++) {
        struct function_change change;
        if (!judge(&pairing, &pairing.functions[i], &change))
            continue;
        entity_retain(change.function);
        gains->items = array_reserve(gains->items, &capacity, gains->length + 1, sizeof change);
        gains->items[gains->length++] = change;
        gains->gained += change.gained;
    }
    free(pairing.functions);
    if (gains->length > 0)
        qsort(gains->items, gains->length, sizeof *gains->items, by_size);
}

static double seconds_of(const struct profile *profile)
{
    return profile ? clock_seconds(profile->info.duration) : 0;
}

void function_gains_find(struct function_gains *gains, const struct profile *before,
                         const struct profile *after)
{
    compare(gains, (struct pairing){{before, after},
                                    {seconds_of(before), seconds_of(after)},
                                    .wants_shares = true});
}

/* When one function of a job gets faster, the shares of all others rise, which means nothing. */
void function_gains_of_jobs(struct function_gains *gains, const struct profile *before,
                            const struct profile *after, const size_t runs[SIDES])
{
    compare(gains, (struct pairing){{before, after},
                                    {(double)runs[BEFORE], (double)runs[AFTER]},
                                    .wants_shares = false});
}

void slowdown_profiles(const struct slowdown *slowdown, const struct target *target,
                       const struct ring *ring, struct profile *profiles[SIDES])
{
    size_t ages[SIDES][SLOWDOWN_INTERVALS_MAX];
    size_t lengths[SIDES] = {0};
    for (size_t i = slowdown->end + 1; i-- > 0;) {
        int side = i < slowdown->onset ? BEFORE : AFTER;
        if (slowdown->points[i].bad == (side == AFTER))
            ages[side][lengths[side]++] = slowdown->points[i].age;
    }
    for (int side = 0; side < SIDES; side++)
        profiles[side] = profile_select_ages(ring, ages[side], lengths[side], target);
}

void function_gains_of_slowdown(struct function_gains *gains, const struct slowdown *slowdown,
                                const struct target *target, const struct ring *ring)
{
    struct profile *profiles[SIDES];
    slowdown_profiles(slowdown, target, ring, profiles);
    function_gains_find(gains, profiles[BEFORE], profiles[AFTER]);
    profile_release(profiles[BEFORE]);
    profile_release(profiles[AFTER]);
}

void function_gains_free(struct function_gains *gains)
{
    for (size_t i = 0; i < gains->length; i++)
        entity_release(gains->items[i].function);
    free(gains->items);
    *gains = (struct function_gains){0};
}
