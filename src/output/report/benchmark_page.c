#include "output/report/benchmark_page.h"

#include <inttypes.h>
#include <math.h>

#include "output/report/changes.h"
#include "output/report/functions.h"
#include "util/text.h"
#include "view/profile_format.h"

/* Runs whose wall times have a larger standard deviation than this share are called noisy. */
static const double most_quiet_deviation = 0.1;

/* Past this many times the runs so far, more runs are not worth advising. */
static const double most_advised_factor = 20;

static enum unit unit_of(const struct benchmark *benchmark, size_t index)
{
    return index == MEASURE_OF_RSS                     ? UNIT_BYTES
           : benchmark->measures[index].in_nanoseconds ? UNIT_TIME
                                                       : UNIT_EVENTS;
}

static double deviation_of(const struct measurements *measurements)
{
    return sqrt(variance_of_mean(&measurements->values) * (double)measurements->values.length);
}

/* Half the width of the confidence interval of the mean. */
static struct value margin_of_mean(const struct measurements *measurements)
{
    const struct moments *values = &measurements->values;
    if (values->length < BENCHMARK_ROUNDS_MIN)
        return (struct value){.quality = QUALITY_UNDEFINED};
    return (struct value){
        .number = margin_of(&(struct error_term){variance_of_mean(values), values->length}, 1)};
}

static void write_mean(struct page *page, const char *heading, enum unit unit,
                       const struct measure *measure, size_t command)
{
    const struct measurements *measurements = &measure->of[command];
    struct value mean = measurements_mean(measurements);
    struct value margin = margin_of_mean(measurements);
    char text[2 * FORMAT_SIZE];
    format_value(text, unit, mean);
    if (measurements_are_bounds(measure, command))
        text[0] = '<'; /* in place of the mark of an estimate */
    else if (quality_known(margin.quality) && mean.number > 0)
        text_append(text, sizeof text, " %s%4.1f%%", page->ascii ? "+-" : "±",
                    100 * margin.number / mean.number);
    page_value_as(page, FOR_PEOPLE(heading), mean, text);
}

static void write_for_people(struct page *page, const struct benchmark *benchmark, size_t command)
{
    char text[NOTICE_SIZE];
    text_format(text, sizeof text, "Command %zu against command 1", command + 1);
    page_open_table(page, FOR_PEOPLE(text));
    for (size_t m = 0; m < benchmark->measure_count; m++) {
        const struct measure *measure = &benchmark->measures[m];
        struct difference difference = measure_difference(measure, command);
        page_open_row(page);
        change_format_measure(text, measure->name);
        page_text(page, FOR_PEOPLE("MEASURE"), text);
        write_mean(page, "MEAN OF 1", unit_of(benchmark, m), measure, 0);
        text_format(text, sizeof text, "MEAN OF %zu", command + 1);
        write_mean(page, text, unit_of(benchmark, m), measure, command);
        change_write(page, &difference);
        change_write_interval(page, &difference);
        change_write_verdict(page, difference.verdict, "");
        page_close_row(page);
    }
    page_close_table(page, NULL);
}

static void write_for_scripts(struct page *page, const struct measure *measure, size_t command)
{
    const struct measurements *own = &measure->of[command];
    struct value mean = measurements_mean(own);
    struct value margin = margin_of_mean(own);
    page_open_section(page, FOR_SCRIPTS(measure->name));
    page_count(page, FOR_SCRIPTS("runs"), own->values.length);
    page_value(page, FOR_SCRIPTS("mean"), UNIT_NUMBER, mean);
    page_value(page, FOR_SCRIPTS("margin"), UNIT_NUMBER, margin);
    page_value(page, FOR_SCRIPTS("stddev"), UNIT_NUMBER,
               (struct value){deviation_of(own), margin.quality});
    page_value(page, FOR_SCRIPTS("min"), UNIT_NUMBER, (struct value){own->least, mean.quality});
    page_value(page, FOR_SCRIPTS("max"), UNIT_NUMBER, (struct value){own->most, mean.quality});
    if (command > 0) {
        struct difference difference = measure_difference(measure, command);
        change_write(page, &difference);
        change_write_interval(page, &difference);
        change_write_verdict(page, difference.verdict, "");
    }
    page_close_section(page);
}

static void write_functions(struct page *page, const struct benchmark *benchmark, size_t command)
{
    const struct profile *profiles[SIDES] = {benchmark->profiles[0], benchmark->profiles[command]};
    struct function_gains gains = {0};
    char event[NAME_SIZE];
    if (!profiles[BEFORE] || !profiles[AFTER])
        return;
    function_gains_of_jobs(&gains, profiles[BEFORE], profiles[AFTER],
                           (size_t[]){benchmark->profiled_rounds, benchmark->profiled_rounds});
    functions_write_changes(page, NULL, &gains, true);
    format_profile_event(event, profiles[AFTER]->info.event);
    page_text(page, FOR_SCRIPTS("profile_event"), profiles[AFTER]->info.event);
    page_note(page, NOTE_REMARK,
              "From %" PRIu64 " and %" PRIu64 " samples of %s%s, in %zu further run%s of each.",
              profiles[BEFORE]->count, profiles[AFTER]->count, event,
              profiles[AFTER]->info.flags & PROFILE_USER_ONLY ? " in user mode" : "",
              benchmark->profiled_rounds, benchmark->profiled_rounds == 1 ? "" : "s");
    function_gains_free(&gains);
}

static void write_commands(struct page *page, const struct benchmark *benchmark)
{
    bool for_people = page->writer->audience == AUDIENCE_PEOPLE;
    for (size_t i = 0; i < benchmark->command_count; i++)
        page_note(page, NOTE_REMARK, "%zu: %s", i + 1, benchmark->commands[i]);
    for (size_t i = 1; for_people && i < benchmark->command_count; i++) {
        write_for_people(page, benchmark, i);
        write_functions(page, benchmark, i);
    }
    page_open_table(page, FOR_SCRIPTS("commands"));
    for (size_t i = 0; i < benchmark->command_count; i++) {
        page_open_row(page);
        page_text(page, FOR_SCRIPTS("command"), benchmark->commands[i]);
        page_open_section(page, FOR_SCRIPTS("measures"));
        for (size_t m = 0; m < benchmark->measure_count; m++)
            write_for_scripts(page, &benchmark->measures[m], i);
        page_close_section(page);
        if (i > 0 && !for_people)
            write_functions(page, benchmark, i);
        page_close_row(page);
    }
    page_close_table(page, NULL);
}

static void conclude(struct page *page, const struct benchmark *benchmark, size_t command)
{
    struct difference wall = measure_difference(&benchmark->measures[MEASURE_OF_WALL], command);
    double ratio = wall.values[AFTER].number / wall.values[BEFORE].number;
    enum page_note kind = command == 1 ? NOTE_CONCLUSION : NOTE_ADVICE;
    if (wall.verdict == VERDICT_SAME)
        page_note(page, kind, "The wall times of commands %zu and 1 are equal within the noise.",
                  command + 1);
    else if (wall.verdict == VERDICT_UNKNOWN)
        page_note(page, kind, "Command %zu cannot be compared in fewer than %d runs.", command + 1,
                  BENCHMARK_ROUNDS_MIN);
    else if (ratio >= 2 || ratio <= 0.5)
        page_note(page, kind, "Command %zu is %.2f times as %s as command 1.", command + 1,
                  fmax(ratio, 1 / ratio), ratio > 1 ? "slow" : "fast");
    else
        page_note(page, kind, "Command %zu takes %.1f%% %s wall time than command 1.", command + 1,
                  100 * fabs(ratio - 1), ratio > 1 ? "more" : "less");
}

/* An interval narrows with the square root of the number of runs. */
static void advise(struct page *page, const struct benchmark *benchmark)
{
    double factor = pow(benchmark_uncertainty(benchmark), 2);
    double deviation = 0;
    bool has_bounded_peak = false;
    for (size_t i = 0; i < benchmark->command_count; i++) {
        const struct measurements *wall = &benchmark->measures[MEASURE_OF_WALL].of[i];
        deviation = fmax(deviation, deviation_of(wall) / wall->values.mean);
        has_bounded_peak |= measurements_are_bounds(&benchmark->measures[MEASURE_OF_RSS], i);
    }
    bool clear = factor <= 1 && benchmark->rounds >= BENCHMARK_ROUNDS_MIN;
    bool noisy = deviation > most_quiet_deviation;
    double needed = ceil(fmax(factor * (double)benchmark->rounds, BENCHMARK_ROUNDS_MIN));
    char time[FORMAT_SIZE];
    page_flag(page, FOR_SCRIPTS("clear"), clear);
    page_flag(page, FOR_SCRIPTS("noisy"), noisy);
    if (factor > most_advised_factor) {
        page_note(page, NOTE_ADVICE,
                  "The answer is not clear, and a few more runs would not make it so. Fix: use a "
                  "quieter machine, or a count that varies less, such as instructions.");
    } else if (factor > 1) {
        format_duration(time, (int64_t)(factor * (double)benchmark->duration));
        page_note(page, NOTE_ADVICE,
                  "The answer is not clear yet. More runs are needed: about --runs %.0f, which "
                  "takes %s.",
                  needed, time);
    }
    if (noisy)
        page_note(page, NOTE_ADVICE,
                  "Wall time varies by %.0f%% from run to run. A quieter machine would need fewer "
                  "runs.",
                  100 * deviation);
    if (has_bounded_peak)
        page_note(
            page, NOTE_ADVICE,
            "A peak marked < is too small to measure, since a command begins as a copy of pmctop.");
    if (!benchmark->kernel_level)
        page_note(page, NOTE_ADVICE, "Hardware events are counted in user mode only.");
}

bool benchmark_page_write(struct page *page, const struct benchmark *benchmark, struct error *error)
{
    static const char *const reasons[] = {[STOP_CLEAR] = "clear",
                                          [STOP_RUNS] = "runs",
                                          [STOP_TIME] = "time",
                                          [STOP_SIGNAL] = "signal"};
    char text[NOTICE_SIZE];
    char duration[FORMAT_SIZE];
    format_duration(duration, benchmark->duration);
    text_format(text, sizeof text, "%zu run%s of each command%s, in %s%s", benchmark->rounds,
                benchmark->rounds == 1 ? "" : "s", benchmark->through_shell ? " through sh" : "",
                duration, benchmark->stopped == STOP_SIGNAL ? ", until a signal came" : "");
    page_begin(page, NAME("compare", text));
    page_count(page, FOR_SCRIPTS("runs"), benchmark->rounds);
    page_count(page, FOR_SCRIPTS("warmup"), benchmark->warmup);
    page_duration(page, FOR_SCRIPTS("duration"), benchmark->duration);
    page_text(page, FOR_SCRIPTS("stopped"), reasons[benchmark->stopped]);
    page_flag(page, FOR_SCRIPTS("shell"), benchmark->through_shell);
    page_text(page, FOR_SCRIPTS("levels"), benchmark->kernel_level ? "user+kernel" : "user");
    write_commands(page, benchmark);
    struct gate_table table = {0};
    gate_table_open(page, benchmark->gates);
    for (size_t i = 1; i < benchmark->command_count; i++) {
        for (size_t g = 0; g < benchmark->gates->length; g++) {
            struct difference difference =
                measure_difference(&benchmark->measures[benchmark->gated[g]], i);
            gate_table_add(page, &table, &benchmark->gates->items[g], &difference,
                           benchmark->commands[i]);
        }
    }
    bool passed = gate_table_close(page, &table, error);
    for (size_t i = 1; i < benchmark->command_count; i++)
        conclude(page, benchmark, i);
    advise(page, benchmark);
    page_end(page);
    return passed;
}
