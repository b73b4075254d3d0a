/*
 * Makes a long recording from a short one, by repeating its samples a second apart.
 *
 *     stretch SHORT SAMPLES >LONG
 */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/recording_summary.h"
#include "store/encoder.h"
#include "util/array.h"

static bool repeat(const struct origin *recorded, const struct list *samples, size_t length)
{
    static struct origin origin;
    origin = *recorded;
    origin.interval = SECOND;
    struct encoder *encoder = encoder_new(&origin);
    struct buffer frames = {0};
    int64_t start = ((struct sample *)samples->items[0])->time / DAY * DAY;
    bool written = encoder != NULL;
    if (written)
        encoder_start(encoder, start, &frames);
    for (size_t i = 0; written && i < length; i++) {
        struct sample *sample = samples->items[i % samples->length];
        sample->time = start + (int64_t)(i + 1) * SECOND;
        sample->duration = SECOND;
        encoder_add(encoder, sample, &frames);
        written = !frames.failed && fwrite(frames.data, frames.length, 1, stdout) == 1;
        buffer_truncate(&frames, 0);
    }
    buffer_free(&frames);
    encoder_free(encoder);
    return written && fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    struct error error = {.message = "usage: stretch SHORT SAMPLES >LONG"};
    struct reader *reader = argc == 3 ? reader_open(argv[1], &error) : NULL;
    struct list samples = {0};
    bool done = reader && reader_begin(reader, &error) == READ_DONE;
    for (struct sample *sample; done && (sample = survey_read(reader, &error));)
        done = list_add(&samples, sample);
    done = done && samples.length > 0 &&
           repeat(reader_origin(reader), &samples, strtoul(argv[2], NULL, 10));
    if (!done)
        fprintf(stderr, "stretch: it failed. %s\n", error.message);
    for (size_t i = 0; i < samples.length; i++)
        sample_release(samples.items[i]);
    list_free(&samples);
    reader_close(reader);
    return !done;
}
