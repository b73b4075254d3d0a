/* Runs each fuzz target on its corpus: the seeds, and the inputs that once revealed a bug. */
#include <fcntl.h>
#include <glob.h>

#include "../fuzz/targets.h"
#include "unit.h"
#include "util/file.h"

TEST(each_input_of_the_corpus_passes_the_checks)
{
    static char bytes[1 << 17];
    const char *top = getenv("srcdir"); /* as `make check` sets it */
    for (const struct fuzz_target *target = targets; target < targets + COUNT_OF(targets);
         target++) {
        char pattern[4096];
        glob_t files;
        text_format(pattern, sizeof pattern, "%s/tests/fuzz/corpus/%s/*", top ? top : ".",
                    target->name);
        assert_int_equal(glob(pattern, 0, NULL, &files), 0);
        for (size_t i = 0; i < files.gl_pathc; i++) {
            ssize_t length = file_read(AT_FDCWD, files.gl_pathv[i], bytes, sizeof bytes);
            assert_in_range(length, 1, sizeof bytes - 2);
            run_target(target, bytes, (size_t)length);
        }
        globfree(&files);
    }
    papi_library_stop();
}

RUN_TESTS(cmocka_unit_test(each_input_of_the_corpus_passes_the_checks))
