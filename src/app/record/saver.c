#include "app/record/saver.h"

#include "app/message.h"
#include "util/capabilities.h"
#include "util/clock.h"
#include "util/text.h"

#define CLOSE_TIMEOUT (3 * SECOND)

const char *saver_start(struct saver *saver, struct save_job *job)
{
    if (saver->job) {
        job->head.destroy(&job->head);
        return "The last save still waits for the disk.";
    }
    if (!saver->pool)
        saver->pool = lookup_pool_new(1, CAPABILITY_BIT(CAP_DAC_OVERRIDE));
    saver->job = lookup_submit(saver->pool, &job->head) ? job : NULL;
    return "Saving...";
}

bool saver_take_result(struct saver *saver, char result[NOTICE_SIZE])
{
    if (!saver->job)
        return false;
    lookup_pool_start(saver->pool);
    if (!lookup_is_done(&saver->job->head))
        return false;
    text_copy(result, NOTICE_SIZE, saver->job->result);
    lookup_release(saver->pool, &saver->job->head);
    saver->job = NULL;
    return true;
}

void saver_close(struct saver *saver)
{
    char result[NOTICE_SIZE] = "the disk does not answer, so what was saved may be incomplete";
    if (saver->job) {
        lookup_pool_wait(saver->pool, clock_read(CLOCK_MONOTONIC) + CLOSE_TIMEOUT);
        saver_take_result(saver, result);
        message_if_writable("%s", result);
    }
    lookup_release(saver->pool, (struct slow_lookup *)saver->job);
    lookup_pool_free(saver->pool);
}
