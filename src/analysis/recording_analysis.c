#include "analysis/recording_analysis.h"

static void add_overlap(struct study *study, const struct sample *sample,
                        const struct cpu_mask *cpus, size_t one, size_t other)
{
    struct overlap *overlap = &study->overlaps[one][other];
    const struct cpu_mask *first = &cpus[one];
    const struct cpu_mask *second = &cpus[other];
    if (overlap->duration == 0)
        *overlap = (struct overlap){{one, other}, .period.start = sample->time - sample->duration};
    overlap->period.end = sample->time;
    overlap->duration += sample->duration;
    cpu_mask_add(&overlap->cpus[0], first);
    cpu_mask_add(&overlap->cpus[1], second);
    for (size_t word = 0; word < CPU_MASK_WORDS; word++)
        overlap->shared.words[word] |= first->words[word] & second->words[word];
}

static bool add_sample(struct study *study, const struct run *run, const struct sample *sample)
{
    struct cpu_mask cpus[STUDY_SUBJECTS_MAX];
    bool busy[STUDY_SUBJECTS_MAX];
    struct stretch interval = {sample->time - sample->duration, sample->duration};
    bool new_run = study->run != sample->bookmark.run;
    bool room = true;
    study->run = sample->bookmark.run;
    for (size_t i = 0; i < study->length; i++) {
        const struct subject *subject = &study->subjects[i];
        struct work work;
        subject_work(subject, run, sample, &work);
        course_add(&study->courses[i], interval, work.counts);
        course_add_to_step(&study->runs[i], new_run, interval, work.counts);
        double cpu =
            100 * (double)work.counts[EVENT_TASK_CLOCK].value / (double)MAX(sample->duration, 1);
        for (size_t m = 0; m < study->metric_count && (!subject->task || cpu >= study->min_cpu);
             m++)
            room &= spread_add(&study->spreads[i][m],
                               metric_evaluate(study->metrics[m], work.counts, sample->duration),
                               (double)sample->duration);
        cpus[i] = work.cpus;
        busy[i] = subject->task && cpu >= STUDY_BUSY_PERCENT;
        for (size_t other = 0; busy[i] && other < i; other++)
            if (busy[other])
                add_overlap(study, sample, cpus, other, i);
    }
    return room;
}

static bool search_falls(struct study *study, const struct model *model)
{
    bool room = true;
    for (size_t i = 0; room && study->metric_count > 0 && i < study->length; i++)
        if (study->subjects[i].task && study->subjects[i].grouping != GROUP_CPU)
            room = falls_search(&study->falls, &study->subjects[i], model);
    return room;
}

/* The ring moves on by half its length between two searches, so each fall has its past in one. */
static bool follow(struct study *study, struct model *model, uint64_t samples,
                   struct reader *reader, struct error *error)
{
    struct ring *ring = &model->ring;
    uint64_t searched = 0;
    for (struct sample *sample; ring->newest < samples && (sample = survey_read(reader, error));) {
        bool room = add_sample(study, &reader_origin(reader)->run, sample);
        if (!model_add(model, sample) || !room)
            return error_no_memory(error);
        if (ring->length > SYMPTOM_INTERVALS_MAX)
            ring_drop_oldest(ring);
        if (ring_oldest(ring) > 1 && ring->newest - searched >= ring->length / 2) {
            searched = ring->newest;
            if (!search_falls(study, model))
                return error_no_memory(error);
        }
    }
    return error->kind == ERROR_NONE && (search_falls(study, model) || error_no_memory(error));
}

void study_add(struct study *study, struct subject subject)
{
    for (size_t i = 0; i < study->length; i++)
        if (subject.task && study->subjects[i].task &&
            study->subjects[i].task->id == subject.task->id)
            return;
    if (study->length < STUDY_SUBJECTS_MAX)
        study->subjects[study->length++] = subject;
    else
        study->crowded = true;
}

bool study_run(struct study *study, const struct survey *survey, struct reader *reader,
               struct error *error)
{
    const struct run *run = &survey->origin.run;
    struct model model;
    /* The totals only give a task the same id as in the survey, where it outlives a run. */
    bool room = model_init(&model, run, study->metric_count ? INT64_MAX : 0, survey->runs > 1);
    for (size_t i = 0; room && i < study->length; i++)
        room = course_init(&study->courses[i], survey->samples, run->event_count) &&
               course_init(&study->runs[i], 0, run->event_count);
    reader_carry_over(reader, model.totals);
    bool done = (room || error_no_memory(error)) && reader_go_to_time(reader, 0, error) &&
                follow(study, &model, survey->samples, reader, error);
    reader_carry_over(reader, NULL);
    model_free(&model);
    falls_sort(&study->falls);
    return done;
}

void study_free(struct study *study)
{
    for (size_t i = 0; i < study->length; i++) {
        course_free(&study->courses[i]);
        course_free(&study->runs[i]);
        for (size_t m = 0; m < study->metric_count; m++)
            spread_free(&study->spreads[i][m]);
    }
    falls_free(&study->falls);
}
