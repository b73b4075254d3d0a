#include "event/papi_presets.h"

#include <math.h>
#include <papi.h>
#include <perfmon/pfmlib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "event/libpfm.h"

enum { CPU_COMPONENT = 0 };

static bool start_library(struct error *error)
{
    if (PAPI_is_initialized())
        return true;
    int status = PAPI_library_init(PAPI_VER_CURRENT);
    return status == PAPI_VER_CURRENT ||
           error_fail(error, "PAPI did not start: %s",
                      status > 0 ? "it is another version than pmctop was built with"
                                 : PAPI_strerror(status));
}

bool papi_library_start(struct error *error)
{
    if (!start_library(error))
        return false;
    const PAPI_component_info_t *component = PAPI_get_component_info(CPU_COMPONENT);
    if (component && !component->disabled)
        return true;
    return error_fail(error, "PAPI is disabled: %s",
                      component ? component->disabled_reason : "it has no CPU component");
}

void papi_library_stop(void)
{
    /* PAPI leaves this signal ignored, so a launched command could not profile itself. */
    struct sigaction profiling;
    sigaction(SIGPROF, NULL, &profiling);
    if (PAPI_is_initialized())
        PAPI_shutdown();
    sigaction(SIGPROF, &profiling, NULL);
    pfm_terminate();
}

bool papi_preset_is_name(const char *name)
{
    char normal[NAME_SIZE];
    name_normalize(normal, name);
    return strncmp(normal, "papi_", strlen("papi_")) == 0;
}

/* Evaluates a formula such as "N0|N1|2|*|+|". Returns NAN if it is malformed. */
static double evaluate(const char *postfix, const double *natives, size_t count)
{
    double stack[16];
    size_t depth = 0;
    char token[16];
    while (text_next_item(&postfix, "|", token, sizeof token)) {
        uint64_t number;
        bool native = token[0] == 'N';
        if (text_to_unsigned(token + native, native ? count - 1 : INT32_MAX, &number)) {
            if (depth == COUNT_OF(stack))
                return NAN;
            stack[depth++] = native ? natives[number] : (double)number;
            continue;
        }
        if (depth < 2 || !strchr("+-*/", token[0]))
            return NAN;
        double right = stack[--depth];
        double *left = &stack[depth - 1];
        if (token[0] == '+' || token[0] == '-')
            *left += token[0] == '+' ? right : -right;
        else
            *left *= token[0] == '*' ? right : 1 / right;
    }
    return depth == 1 ? stack[0] : NAN;
}

/* Gets each weight by setting one input to 1, then checks at another point that this is a sum. */
static bool postfix_weights(const char *postfix, size_t count, int *weights)
{
    double point[TERMS_MAX] = {0};
    double expected = 0;
    for (size_t i = 0; i < count; i++) {
        double unit[TERMS_MAX] = {0};
        unit[i] = 1;
        double weight = evaluate(postfix, unit, count);
        if (!(fabs(weight) <= 1024))
            return false;
        weights[i] = (int)weight;
        point[i] = (double)(7 + 10 * i);
        expected += weights[i] * point[i];
    }
    return fabs(evaluate(postfix, point, count) - expected) < 1e-9;
}

bool papi_preset_weights(const char *derived, const char *postfix, size_t count, int *weights)
{
    if (count == 0 || count > TERMS_MAX)
        return false;
    if (strcmp(derived, "DERIVED_POSTFIX") == 0 || strcmp(derived, "DERIVED_INFIX") == 0)
        return postfix_weights(postfix, count, weights);
    bool subtract = strcmp(derived, "DERIVED_SUB") == 0;
    for (size_t i = 0; i < count; i++)
        weights[i] = subtract && i > 0 ? -1 : 1;
    return subtract || strcmp(derived, "DERIVED_ADD") == 0 || count == 1;
}

static bool next_preset(unsigned *index, PAPI_event_info_t *info)
{
    while (*index < PAPI_MAX_PRESET_EVENTS)
        if (PAPI_get_event_info((int)((*index)++ | (unsigned)PAPI_PRESET_MASK), info) == PAPI_OK)
            return true;
    return false;
}

static bool encode_preset(const PAPI_event_info_t *info, bool hybrid, struct event *event,
                          struct error *error)
{
    int weights[TERMS_MAX] = {0};
    if (!papi_library_start(error))
        return false;
    if (hybrid)
        return error_fail(error, "a preset would count on only one of this CPU's kinds of core");
    if (info->count == 0)
        return error_fail(error, "PAPI does not define it for this CPU");
    if (!papi_preset_weights(info->derived, info->postfix, info->count, weights))
        return error_fail(error, "on this CPU it is not a sum of at most %d counters", TERMS_MAX);
    for (size_t i = 0; i < info->count; i++) {
        struct event native = {0};
        if (libpfm_resolve(info->name[i], &native, error) != LOOKUP_FOUND)
            return error_fail(error, "libpfm4 cannot encode %s", info->name[i]);
        event->terms[i] = (struct term){native.terms[0].encoding, weights[i]};
    }
    event->term_count = info->count;
    return true;
}

enum lookup papi_preset_resolve(const char *name, bool hybrid, struct event *event,
                                struct error *error)
{
    PAPI_event_info_t info;
    struct error failure = {.message = "PAPI has no presets here"};
    struct nearest nearest = {.typed = name};
    for (unsigned index = 0; start_library(&failure) && next_preset(&index, &info);) {
        nearest_offer(&nearest, info.symbol);
        if (!name_equal(info.symbol, name))
            continue;
        text_copy(event->help, sizeof event->help, info.long_descr);
        if (!encode_preset(&info, hybrid, event, &failure))
            event_mark_unsupported(event, failure.message);
        return LOOKUP_FOUND;
    }
    if (nearest.length > 0)
        return lookup_invalid(error, "PAPI has no such preset%s", nearest_suggestion(&nearest));
    event_mark_unsupported(event, failure.message);
    return LOOKUP_FOUND;
}

void papi_preset_list(const struct lister *lister)
{
    PAPI_event_info_t info;
    struct error ignored;
    for (unsigned index = 0; start_library(&ignored) && next_preset(&index, &info);)
        if (info.count > 0)
            lister->take(lister->context, info.symbol, "papi", info.long_descr);
}
