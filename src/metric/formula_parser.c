#include "metric/formula_parser.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* The state that a formula shares with the formulas that it uses, which compile inline. */
struct compiler {
    const struct formulas *others;
    const struct formula_inputs *inputs;
    struct metric *metric;
    struct error *error;
    int depth;
    bool error_has_place; /* the error message already has its FILE:LINE */
};

struct parser {
    struct compiler *compiler;
    const struct parser *caller;
    const struct formula *formula;
    const char *at;
    int open_conditions; /* each `?` awaits a colon, which then cannot be part of a name */
};

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

static const struct infix {
    const char *text;
    int precedence;
    enum operation operation;
} infixes[] = {
    {"<=", 1, OP_LESS_OR_EQUAL},
    {">=", 1, OP_GREATER_OR_EQUAL},
    {"==", 1, OP_EQUAL},
    {"!=", 1, OP_NOT_EQUAL},
    {"<", 1, OP_LESS},
    {">", 1, OP_GREATER},
    {"+", 2, OP_ADD},
    {"-", 2, OP_SUBTRACT},
    {"*", 3, OP_MULTIPLY},
    {"/", 3, OP_DIVIDE},
};

static const struct function {
    const char *name;
    enum operation operation;
} functions[] = {{"min", OP_MIN}, {"max", OP_MAX}, {"if", OP_IF}};

static bool emit(struct compiler *compiler, enum operation operation, size_t index)
{
    struct metric *metric = compiler->metric;
    if (metric->length == METRIC_STEPS_MAX)
        return error_usage(compiler->error,
                           "it is too long: with the formulas that it uses, the limit is %d names, "
                           "numbers and operators",
                           METRIC_STEPS_MAX);
    metric->steps[metric->length++] = (struct metric_step){(uint8_t)operation, (uint8_t)index};
    if (operation == OP_EVENT)
        event_mask_add(&metric->events, index);
    return true;
}

static bool emit_number(struct compiler *compiler, enum operation operation, double number)
{
    struct metric *metric = compiler->metric;
    size_t index = 0;
    while (index < metric->number_count && metric->numbers[index] != number)
        index++;
    if (index == METRIC_NUMBERS_MAX)
        return error_usage(compiler->error, "it has too many different numbers: the limit is %d",
                           METRIC_NUMBERS_MAX);
    metric->numbers[index] = number;
    metric->number_count = (uint8_t)MAX(metric->number_count, index + 1);
    return emit(compiler, operation, index);
}

/* Skips blanks, and returns whether the text ends there. */
static bool is_at_end(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t\n");
    return !*parser->at;
}

static bool accept(struct parser *parser, const char *text)
{
    bool found = !is_at_end(parser) && strncmp(parser->at, text, strlen(text)) == 0;
    parser->at += found ? strlen(text) : 0;
    return found;
}

/* Consumes the next operator if it has at least this precedence. Otherwise returns NULL. */
static const struct infix *accept_infix(struct parser *parser, int min_precedence)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].precedence >= min_precedence && accept(parser, infixes[i].text))
            return &infixes[i];
    return NULL;
}

static bool fail_expected(const struct parser *parser, const char *expected)
{
    if (!*parser->at)
        return error_usage(parser->compiler->error, "it ends where %s should come", expected);
    return error_usage(parser->compiler->error, "%s should come in place of '%.20s'", expected,
                       parser->at);
}

static bool expect(struct parser *parser, const char *text, const char *description)
{
    return accept(parser, text) || fail_expected(parser, description);
}

static bool find_formula(const struct compiler *compiler, const char *name, struct formula *formula)
{
    for (size_t i = 0; compiler->others->at(compiler->others->context, i, formula); i++)
        if (name_equal(formula->name, name))
            return true;
    return false;
}

/* `rest` is the text after the name. A dash there may have been meant as part of the name. */
static bool fail_unknown_name(const struct compiler *compiler, const char *name, const char *rest)
{
    char typed[NATIVE_SIZE];
    text_copy(typed, sizeof typed, name);
    for (size_t length; *rest == '-' && (length = strspn(rest + 1, name_characters));
         rest += length + 1)
        text_append(typed, sizeof typed, "_%.*s", (int)length, rest + 1);
    struct nearest nearest = {.typed = typed};
    struct formula formula;
    nearest_offer(&nearest, "interval");
    for (size_t i = 0; compiler->others->at(compiler->others->context, i, &formula); i++)
        nearest_offer(&nearest, formula.name);
    compiler->inputs->offer_names(compiler->inputs->context, &nearest);
    return error_usage(compiler->error, "'%s' is no event or formula%s", name,
                       nearest_suggestion(&nearest));
}

static bool emit_event(struct parser *parser, char *name)
{
    struct compiler *compiler = parser->compiler;
    char whole[NATIVE_SIZE];
    size_t index;
    text_copy(whole, sizeof whole, name);
    bool rate = name_remove_suffix(name, "_per_sec");
    enum lookup lookup =
        compiler->inputs->find(compiler->inputs->context, name, &index, compiler->error);
    if (lookup != LOOKUP_FOUND)
        return lookup == LOOKUP_UNKNOWN && fail_unknown_name(compiler, whole, parser->at);
    return emit(compiler, OP_EVENT, index) &&
           (!rate || (emit(compiler, OP_INTERVAL, 0) && emit(compiler, OP_DIVIDE, 0)));
}

/* Reads a name, or any spelling of an event in quotes. */
static bool read_name(struct parser *parser, char name[NATIVE_SIZE])
{
    const char *start = parser->at;
    size_t length = 0;
    if (accept(parser, "\"")) {
        length = strcspn(++start, "\"");
        parser->at += length;
        if (!expect(parser, "\"", "a closing quote"))
            return false;
    } else {
        while (start[length] && (strchr(name_characters, start[length]) ||
                                 (start[length] == ':' && length > 0 && !parser->open_conditions)))
            length++;
        parser->at += length;
    }
    text_copy(name, MIN(length + 1, (size_t)NATIVE_SIZE), start);
    if (length >= NATIVE_SIZE)
        return error_usage(parser->compiler->error, "a name is too long: the limit is %d",
                           NATIVE_SIZE - 1);
    return length > 0 || fail_expected(parser, "a name or a number");
}

static bool reads_events_from(const struct metric *metric, size_t first)
{
    while (first < metric->length && metric->steps[first].operation != OP_EVENT)
        first++;
    return first < metric->length;
}

/* Each recursion among these functions passes through parse_operand, which limits the depth. */
/* NOLINTBEGIN(misc-no-recursion) */
static bool parse_expression(struct parser *parser);
static bool parse_formula(struct compiler *compiler, const struct parser *caller,
                          const struct formula *formula);

static bool parse_arguments(struct parser *parser, enum operation operation)
{
    int conditions = parser->open_conditions;
    parser->open_conditions = 0;
    bool parsed =
        parse_expression(parser) && expect(parser, ",", "a comma") && parse_expression(parser);
    if (operation == OP_IF)
        parsed = parsed && expect(parser, ",", "a comma") && parse_expression(parser);
    parsed = parsed && emit(parser->compiler, operation, 0);
    while (parsed && operation != OP_IF && accept(parser, ","))
        parsed = parse_expression(parser) && emit(parser->compiler, operation, 0);
    parser->open_conditions = conditions;
    return parsed && expect(parser, ")", "a closing bracket");
}

static bool parse_name(struct parser *parser)
{
    char name[NATIVE_SIZE];
    struct formula other;
    if (!read_name(parser, name))
        return false;
    if (accept(parser, "(")) {
        for (size_t i = 0; i < COUNT_OF(functions); i++)
            if (name_equal(name, functions[i].name))
                return parse_arguments(parser, functions[i].operation);
        return error_usage(parser->compiler->error,
                           "'%s' is no function; there are min, max and if", name);
    }
    if (name_equal(name, "interval"))
        return emit(parser->compiler, OP_INTERVAL, 0);
    if (!find_formula(parser->compiler, name, &other))
        return emit_event(parser, name);
    for (const struct parser *outer = parser; outer; outer = outer->caller)
        if (name_equal(outer->formula->name, name))
            return error_usage(parser->compiler->error, "it uses %s, and so itself", name);
    return parse_formula(parser->compiler, parser, &other);
}

static bool parse_operand(struct parser *parser)
{
    struct compiler *compiler = parser->compiler;
    bool parsed;
    if (++compiler->depth > FORMULA_DEPTH_MAX)
        return error_usage(compiler->error, "it is nested too deeply: the limit is %d",
                           FORMULA_DEPTH_MAX);
    if (accept(parser, "-")) {
        parsed = parse_operand(parser) && emit(compiler, OP_NEGATE, 0);
    } else if (accept(parser, "(")) {
        parsed = parse_expression(parser) && expect(parser, ")", "a closing bracket");
    } else if (*parser->at && strchr("0123456789.", *parser->at)) {
        char *end;
        double number = strtod(parser->at, &end);
        parsed = end > parser->at && number < 1e21 ? emit_number(compiler, OP_NUMBER, number)
                                                   : fail_expected(parser, "a number below 1e21");
        parser->at = end;
    } else {
        parsed = parse_name(parser);
    }
    compiler->depth--;
    return parsed;
}

static bool parse_binary(struct parser *parser, int min_precedence)
{
    struct metric *metric = parser->compiler->metric;
    bool parsed = parse_operand(parser);
    for (const struct infix *found; parsed && (found = accept_infix(parser, min_precedence));) {
        size_t right = metric->length;
        parsed = parse_binary(parser, found->precedence + 1);
        metric->ratio |= found->operation == OP_DIVIDE && reads_events_from(metric, right);
        parsed = parsed && emit(parser->compiler, found->operation, 0);
    }
    return parsed;
}

/* A chain of conditions emits a step at each level, so the limit on steps bounds its depth. */
static bool parse_expression(struct parser *parser)
{
    if (!parse_binary(parser, 1))
        return false;
    if (!accept(parser, "?"))
        return true;
    parser->open_conditions++;
    bool parsed = parse_expression(parser) && expect(parser, ":", "the colon of a condition");
    parser->open_conditions--;
    return parsed && parse_expression(parser) && emit(parser->compiler, OP_IF, 0);
}

static bool parse_formula(struct compiler *compiler, const struct parser *caller,
                          const struct formula *formula)
{
    struct parser parser = {compiler, caller, formula, formula->text, 0};
    if (parse_expression(&parser) &&
        (is_at_end(&parser) || fail_expected(&parser, "an operator")) &&
        (formula->implausible_above <= 0 ||
         emit_number(compiler, OP_LIMIT, formula->implausible_above)))
        return true;
    if (!compiler->error_has_place)
        error_context(compiler->error, "%s: the formula %s", formula->place, formula->name);
    compiler->error_has_place = true;
    return false;
}
/* NOLINTEND(misc-no-recursion) */

bool formula_compile(const struct formula *formula, const struct formulas *others,
                     const struct formula_inputs *inputs, struct metric *metric,
                     struct error *error)
{
    struct compiler compiler = {others, inputs, metric, error, 0, false};
    bool adds = metric->length > 0;
    return parse_formula(&compiler, NULL, formula) && (!adds || emit(&compiler, OP_ADD, 0));
}
