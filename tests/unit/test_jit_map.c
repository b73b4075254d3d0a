/* JIT maps, as they appear, grow, and are rewritten. */
#include "../fuzz/symbol_targets.h"
#include "unit.h"

struct fixture {
    int fd;
    unsigned asked;
    struct file_source source;
    struct jit_map *map;
};

static int answer(void *context, const struct file_request *request)
{
    struct fixture *fixture = context;
    fixture->asked++;
    return answer_with(&fixture->fd, request);
}

static void begin(struct fixture *fixture, int fd)
{
    *fixture = (struct fixture){.fd = fd, .source = {answer, fixture}};
    fixture->map = jit_map_new(FILE_FIRST, &fixture->source);
}

static void end(struct fixture *fixture)
{
    jit_map_free(fixture->map);
    close(fixture->fd);
}

static void append(struct fixture *fixture, const char *text)
{
    assert_int_equal(pwrite(fixture->fd, text, strlen(text), lseek(fixture->fd, 0, SEEK_END)),
                     strlen(text));
    jit_map_update(fixture->map, 0);
}

static const char *name_at(const struct fixture *fixture, uint64_t address)
{
    const char *name = jit_map_find(fixture->map, address);
    return name ? name : "?";
}

TEST(later_lines_win_once_they_are_finished)
{
    struct fixture fixture;
    begin(&fixture, memory_file("", 0));
    append(&fixture, "100 10 a\n110 10 b c\n0x120 0x10 d\n108 10 ne");
    assert_string_equal(name_at(&fixture, 0xff), "?");
    assert_string_equal(name_at(&fixture, 0x10f), "a");
    assert_string_equal(name_at(&fixture, 0x110), "b c");
    assert_string_equal(name_at(&fixture, 0x130), "?");
    append(&fixture, "w\n");
    assert_string_equal(name_at(&fixture, 0x100), "?");
    assert_string_equal(name_at(&fixture, 0x110), "new");
    assert_string_equal(name_at(&fixture, 0x120), "d");
    end(&fixture);
}

TEST(bad_lines_are_passed_over)
{
    static char endless[200000];
    struct fixture fixture;
    begin(&fixture, memory_file("", 0));
    append(&fixture, "100 10 a\n\n100\n100 10\n100 10 \n100 0 b\n100 -1 c\n100x 10 d\n"
                     "ffffffffffffff00 1000 e\n1 fffffffffffffffff f\n100 10 ");
    append(&fixture, memset(endless, 'x', sizeof endless - 1));
    append(&fixture, "\n200 1 last\n");
    assert_string_equal(name_at(&fixture, 0x100), "a");
    assert_string_equal(name_at(&fixture, 0x200), "last");
    end(&fixture);
}

TEST(a_rewritten_map_loses_its_old_names)
{
    struct fixture fixture;
    begin(&fixture, memory_file("", 0));
    append(&fixture, "100 10 old\n");
    assert_int_equal(ftruncate(fixture.fd, 0), 0);
    append(&fixture, "200 10 longer than before\n");
    assert_string_equal(name_at(&fixture, 0x100), "?");
    assert_string_equal(name_at(&fixture, 0x200), "longer than before");
    assert_int_equal(ftruncate(fixture.fd, 0), 0);
    append(&fixture, "");
    assert_string_equal(name_at(&fixture, 0x200), "?");
    end(&fixture);
}

TEST(a_missing_map_is_asked_for_four_times_a_second)
{
    struct fixture fixture;
    begin(&fixture, -1);
    for (int64_t time = 0; time < SECOND; time += MILLISECOND)
        jit_map_update(fixture.map, time);
    assert_int_equal(fixture.asked, 4);
    fixture.fd = memory_file("1 1 late\n", 9);
    jit_map_update(fixture.map, SECOND);
    assert_string_equal(name_at(&fixture, 1), "late");
    end(&fixture);
}

TEST(of_a_huge_map_only_the_end_is_read)
{
    struct fixture fixture;
    begin(&fixture, memory_file("1 1 first\n", 10));
    assert_int_equal(ftruncate(fixture.fd, (off_t)1 << 40), 0);
    append(&fixture, "\n2 1 last\n");
    assert_string_equal(name_at(&fixture, 1), "?");
    assert_string_equal(name_at(&fixture, 2), "last");
    end(&fixture);
}

RUN_TESTS(cmocka_unit_test(later_lines_win_once_they_are_finished),
          cmocka_unit_test(bad_lines_are_passed_over),
          cmocka_unit_test(a_rewritten_map_loses_its_old_names),
          cmocka_unit_test(a_missing_map_is_asked_for_four_times_a_second),
          cmocka_unit_test(of_a_huge_map_only_the_end_is_read))
