#include "analysis/gate.h"

#include <string.h>

#include "util/text.h"

bool gates_parse(struct gates *gates, const char *list, struct error *error)
{
    char item[NAME_SIZE];
    size_t before = gates->length;
    for (size_t length; (length = event_next_item(&list, ",", item, sizeof item));) {
        char *equals = strrchr(item, '=');
        double percent;
        const char *rest = equals ? text_to_decimal(equals + 1, &percent) : NULL;
        if (length >= sizeof item || equals == item || !rest || (*rest && strcmp(rest, "%") != 0))
            return error_usage(error, "'%s' is not MEASURE=PERCENT, such as cpu_time=5", item);
        if (gates->length == GATES_MAX)
            return error_usage(error, "too many limits: there can be %d", GATES_MAX);
        struct gate *gate = &gates->items[gates->length++];
        *equals = '\0';
        text_copy(gate->measure, sizeof gate->measure, item);
        gate->percent = percent;
    }
    return gates->length > before || error_usage(error, "give MEASURE=PERCENT, such as cpu_time=5");
}

bool gate_find_event(const struct gate *gate, struct event_set *events, size_t *index,
                     struct error *error)
{
    enum lookup lookup = event_set_require(events, gate->measure, index, error);
    if (lookup != LOOKUP_UNKNOWN)
        return lookup == LOOKUP_FOUND || error_context(error, "--fail-above");
    struct nearest nearest = {.typed = gate->measure};
    nearest_offer(&nearest, MEASURE_WALL_TIME);
    nearest_offer(&nearest, MEASURE_CPU_TIME);
    nearest_offer(&nearest, MEASURE_PEAK_RSS);
    event_set_offer_names(events, &nearest);
    return error_usage(error,
                       "--fail-above: '%s' is not " MEASURE_WALL_TIME ", " MEASURE_CPU_TIME
                       ", " MEASURE_PEAK_RSS " or an event%s",
                       gate->measure, nearest_suggestion(&nearest));
}

enum gate_verdict gate_judge(const struct gate *gate, const struct difference *difference)
{
    if (difference->verdict == VERDICT_UNKNOWN)
        return GATE_UNKNOWN;
    double before = difference->values[BEFORE].number;
    double excess = difference_rise(difference) - gate->percent / 100 * before;
    if (excess > difference->margin)
        return GATE_FAILED;
    if (difference->is_least)
        return GATE_UNKNOWN;
    return excess + difference->margin <= 0 ? GATE_PASSED : GATE_UNDECIDED;
}
