#include "collect/profile/sampling_period.h"

#include "util/clock.h"
#include "util/macros.h"

/* A burst is taken to be all that happens in the shorter time, so the period rises in steps. */
#define WINDOW_MIN (500 * MILLISECOND)
#define WINDOW_MAX (2 * SECOND)

struct sampling_period sampling_period_start(uint64_t least, unsigned frequency, int64_t now)
{
    return (struct sampling_period){least, least, frequency, now, 0};
}

/* A period that divides the events of a program's loop would sample the same places each time. */
static uint64_t next_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    }
    return number;
}

/* A change costs a gap in the sampling, so only a rate that is far off brings one. */
bool sampling_period_review(struct sampling_period *period, uint64_t samples, int64_t now)
{
    int64_t elapsed = now - period->since;
    period->samples += samples;
    double rate =
        (double)((period->samples + 1) * period->events) / clock_seconds(MAX(elapsed, WINDOW_MIN));
    uint64_t wanted = MAX((uint64_t)(rate / period->frequency), period->least);
    bool is_over = elapsed >= WINDOW_MAX;
    bool rises = wanted > 2 * period->events && (is_over || period->samples >= BURST_SAMPLES);
    bool falls = is_over && 3 * wanted < period->events;
    if (rises || falls)
        period->events = next_prime(wanted);
    if (rises || is_over) {
        period->since = now;
        period->samples = 0;
    }
    return rises || falls;
}
