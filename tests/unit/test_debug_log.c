/* Tests the lines that the debug log writes. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"
#include "util/debug_log.h"
#include "util/file.h"

/* Opens the log on a new file that has no name. Returns a descriptor from which to read it. */
static int open_log(void)
{
    char path[] = "/tmp/pmctop-debug-log-XXXXXX";
    struct error error;
    int fd = mkstemp(path);
    assert_true(fd >= 0 && debug_log_open(path, &error));
    unlink(path);
    return fd;
}

/* Closes the log. Checks that each line begins with a time, and returns the lines without it. */
static const char *close_and_read(int fd)
{
    static char messages[8192];
    char text[sizeof messages] = "";
    debug_log_close();
    assert_true(read(fd, text, sizeof text - 1) >= 0);
    file_close(&fd);
    messages[0] = '\0';
    for (const char *line = text; *line;) {
        const char *after_seconds = strptime(line, "%Y-%m-%dT%H:%M:%S.", &(struct tm){0});
        const char *end = strchr(line, '\n');
        assert_true(after_seconds && end);
        assert_memory_equal(after_seconds + strlen("000"), "Z ", 2);
        const char *message = after_seconds + strlen("000Z ");
        line = end + 1;
        text_append(messages, sizeof messages, "%.*s", (int)(line - message), message);
    }
    return messages;
}

TEST(each_call_writes_one_line)
{
    int fd = open_log();
    debug_log("engine %s", "perf");
    debug_log("%d events", 3);
    assert_string_equal(close_and_read(fd), "engine perf\n3 events\n");
}

TEST(a_long_message_is_cut_but_still_ends_its_line)
{
    int fd = open_log();
    debug_log("%5000s", "");
    debug_log("next");
    const char *messages = close_and_read(fd);
    assert_int_equal(strspn(messages, " "), 2047);
    assert_string_equal(messages + 2047, "\nnext\n");
}

TEST(control_characters_and_invalid_bytes_become_question_marks)
{
    int fd = open_log();
    debug_log("%s", "a\nb\r\033[2J \xc2\x9b \xff é");
    assert_string_equal(close_and_read(fd), "a?b??[2J ?? ? é\n");
}

TEST(errno_is_kept_even_if_the_write_fails)
{
    struct error error;
    assert_true(debug_log_open("/dev/full", &error));
    errno = ESRCH;
    debug_log("lost");
    assert_int_equal(errno, ESRCH);
    debug_log_close();
}

TEST(a_closed_log_writes_nothing)
{
    int fd = open_log();
    debug_log("open");
    debug_log_close();
    /* The copy gets the number of the log's descriptor, so a write to that number would show. */
    int copy = dup(fd);
    debug_log("closed");
    lseek(fd, 0, SEEK_SET);
    assert_string_equal(close_and_read(fd), "open\n");
    assert_int_equal(close(copy), 0);
}

RUN_TESTS(cmocka_unit_test(each_call_writes_one_line),
          cmocka_unit_test(a_long_message_is_cut_but_still_ends_its_line),
          cmocka_unit_test(control_characters_and_invalid_bytes_become_question_marks),
          cmocka_unit_test(errno_is_kept_even_if_the_write_fails),
          cmocka_unit_test(a_closed_log_writes_nothing))
