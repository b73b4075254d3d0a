/* The layout of flame graphs, and the callers, callees and lines of a function. */
#include "fake_stacks.h"
#include "model/flame_graph.h"
#include "model/function_parts.h"

struct stack {
    const char *functions;
    uint64_t count;
    uint32_t line;
    const char *program; /* NULL for "app" */
};

static struct profile *profile_of(const struct stack *stacks)
{
    struct profile_builder builder;
    struct snapshot *snapshot = fake_snapshot();
    profile_builder_init(&builder, &(struct profile_info){.event = "task_clock"});
    for (pid_t pid = 1; stacks->functions; stacks++, pid++) {
        const char *name = stacks->program ? stacks->program : "app";
        fake_stack(&builder, fake_row(snapshot, pid, name, 1, 1, 1)->entity, stacks->functions,
                   stacks->count, stacks->line);
    }
    snapshot_release(snapshot);
    return profile_builder_finish(&builder);
}

#define PROFILE(...) profile_of((const struct stack[]){__VA_ARGS__, {0}})
#define STACK(text, samples) ((struct stack){text, .count = (samples)})

static void build(struct flame_graph *graph, struct profile *profile, bool programs)
{
    flame_graph_build(graph, profile, programs);
    profile_release(profile);
}

static uint32_t named(const struct flame_graph *graph, const char *name)
{
    for (uint32_t i = 1; i < graph->length; i++)
        if (strcmp(graph->frames[i].entity->name, name) == 0)
            return i;
    fail_msg("no frame is named %s", name);
    return 0;
}

/* Each cell has the first letter of its frame, and a "/" ends each line. */
static void assert_picture(const struct flame_graph *graph, uint32_t zoom, int width,
                           const char *expected)
{
    struct flame_layout layout = {0};
    char picture[256] = "";
    flame_layout_fit(&layout, graph, zoom, width);
    for (size_t depth = 1; depth <= graph->frames[layout.boxes[layout.length - 1].frame].depth;
         depth++) {
        for (int x = 0; x < width; x++) {
            const struct flame_box *box = flame_layout_find(&layout, graph, depth, x);
            text_append(picture, sizeof picture, "%c",
                        box ? graph->frames[box->frame].entity->name[0] : '.');
        }
        text_append(picture, sizeof picture, "/");
    }
    assert_string_equal(picture, expected);
    free(layout.boxes);
}

TEST(frames_are_as_wide_as_their_weight_and_in_the_order_of_their_names)
{
    struct flame_graph graph = {0};
    build(&graph, PROFILE(STACK("main;b;x", 6), STACK("main;a", 3), STACK("main", 1)), false);
    assert_picture(&graph, 0, 10, "mmmmmmmmmm/aaabbbbbb./...xxxxxx./");
    assert_int_equal(flame_graph_first_branch(&graph), named(&graph, "main"));
    build(&graph, PROFILE(STACK("main;a", 8), STACK("main;b;x", 1), STACK("main;b", 1)), false);
    assert_picture(&graph, 0, 10, "mmmmmmmmmm/aaaaaaaabb/........x./");
    assert_picture(&graph, named(&graph, "b"), 10, "mmmmmmmmmm/bbbbbbbbbb/xxxxx...../");
    flame_graph_free(&graph);
}

TEST(processes_of_one_name_share_a_frame)
{
    struct flame_graph graph = {0};
    build(&graph, PROFILE({"main", 1, 0, "xz"}, {"main", 2, 0, "cc"}, {"f", 1, 0, "xz"}), true);
    assert_picture(&graph, 0, 4, "ccxx/mmfm/");
    flame_graph_free(&graph);
}

TEST(a_path_finds_its_frame_in_another_graph_or_else_the_nearest_caller)
{
    struct flame_graph graph = {0};
    static struct flame_path path;
    build(&graph, PROFILE(STACK("main;b;x", 1)), false);
    flame_path_set(&path, &graph, named(&graph, "x"));
    build(&graph, PROFILE(STACK("main;a;y", 1), STACK("main;b;z", 1)), false);
    assert_int_equal(flame_path_find(&path, &graph), named(&graph, "b"));
    build(&graph, PROFILE(STACK("main;a", 1), STACK("main;b;x", 1)), false);
    assert_int_equal(flame_path_find(&path, &graph), named(&graph, "x"));
    build(&graph, NULL, false);
    assert_int_equal(flame_path_find(&path, &graph), 0);
    flame_graph_free(&graph);
}

TEST(neighbours_are_the_visible_frames_of_the_same_depth)
{
    struct flame_graph graph = {0};
    struct flame_layout layout = {0};
    build(&graph, PROFILE(STACK("a;x", 50), STACK("b;y", 1), STACK("c;z", 49)), false);
    flame_layout_fit(&layout, &graph, 0, 10);
    uint32_t x = named(&graph, "x");
    uint32_t z = named(&graph, "z");
    assert_int_equal(flame_layout_neighbour(&layout, &graph, x, false), z);
    assert_int_equal(flame_layout_neighbour(&layout, &graph, z, true), x);
    assert_int_equal(flame_layout_neighbour(&layout, &graph, z, false), z);
    assert_int_equal(flame_layout_neighbour(&layout, &graph, named(&graph, "y"), true), x);
    assert_int_equal(flame_graph_widest_child(&graph, 0), named(&graph, "a"));
    free(layout.boxes);
    flame_graph_free(&graph);
}

TEST(a_search_counts_each_sample_once_and_goes_round_its_matches)
{
    struct flame_graph graph = {0};
    build(&graph, PROFILE(STACK("m;read1;read2", 3), STACK("m;z;read3", 2), STACK("m", 5)), false);
    flame_graph_search(&graph, &(struct filter){.text = "READ"});
    assert_int_equal(graph.matched.count, 5);
    assert_int_equal(graph.matched.weight, 5000);
    uint32_t frame = 0;
    for (const char *digit = "1231"; *digit; digit++) {
        frame = flame_graph_next_match(&graph, 0, frame);
        assert_int_equal(graph.frames[frame].entity->name[4], *digit);
    }
    assert_int_equal(flame_graph_next_match(&graph, named(&graph, "z"), 0), named(&graph, "read3"));
    flame_graph_search(&graph, &(struct filter){.text = " "});
    assert_int_equal(graph.matched.count, 0);
    assert_int_equal(flame_graph_next_match(&graph, 0, named(&graph, "z")), 0);
    flame_graph_free(&graph);
}

TEST(boxes_never_overlap_and_lie_under_their_parents)
{
    uint64_t seed = 15;
    struct flame_graph graph = {0};
    struct flame_layout layout = {0};
    for (int round = 0; round < 200; round++) {
        char texts[30][16] = {0};
        struct stack stacks[COUNT_OF(texts) + 1] = {0};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            for (uint64_t depth = 1 + random_below(&seed, 6); depth > 0; depth--)
                text_append(texts[i], sizeof texts[i], "%c;", 'a' + (int)random_below(&seed, 3));
            stacks[i] = STACK(texts[i], 1 + random_below(&seed, 100));
        }
        build(&graph, profile_of(stacks), round % 2);
        assert_int_equal(graph.frames[0].sums.total.weight, graph.profile->weight);
        int width = 1 + (int)random_below(&seed, 200);
        flame_layout_fit(&layout, &graph, (uint32_t)random_below(&seed, graph.length), width);
        for (const struct flame_box *box = layout.boxes + 1; box < layout.boxes + layout.length;
             box++) {
            const struct flame_frame *frame = &graph.frames[box->frame];
            struct flame_box parent = flame_layout_place(&layout, &graph, frame->parent);
            assert_in_range(box->x, parent.x, parent.x + parent.width - box->width);
            assert_in_range(box->width, 1, parent.width);
            if (graph.frames[box[-1].frame].depth == frame->depth)
                assert_in_range(box->x, box[-1].x + box[-1].width, width);
        }
    }
    free(layout.boxes);
    flame_graph_free(&graph);
}

static void find_parts(struct function_parts *parts, struct profile *profile, const char *name)
{
    struct entity *function = entity_new_function(name, "app");
    function_parts_find(parts, profile, function);
    entity_release(function);
    profile_release(profile);
}

static void assert_parts(const struct part_list *list, const char *expected)
{
    char text[256] = "";
    for (const struct function_part *part = list->items; part && part < list->items + list->length;
         part++)
        text_append(text, sizeof text, "%s:%u=%d ",
                    part->function ? part->function->name : part->source, part->line,
                    (int)part->sum.count);
    assert_string_equal(text, expected);
}

TEST(a_function_has_callers_callees_and_lines_with_the_largest_first)
{
    struct function_parts parts = {0};
    find_parts(&parts,
               PROFILE({"main;a;f", 1, 10, NULL}, {"main;b;f", 2, 10, NULL},
                       {"main;b;f", 5, 12, NULL}, {"main;a;f;g", 4, 99, NULL}, STACK("main;b;f", 6),
                       STACK("main;g", 7), STACK("main;f@other", 9)),
               "f");
    assert_int_equal(parts.sums.self.count, 14);
    assert_int_equal(parts.sums.total.weight, 18000);
    assert_int_equal(parts.without_line.count, 6);
    assert_parts(&parts.lists[PART_CALLER], "b:0=13 a:0=5 ");
    assert_parts(&parts.lists[PART_CALLEE], "g:0=4 ");
    assert_parts(&parts.lists[PART_LINE], "/src/app.c:12=5 /src/app.c:10=3 ");
    function_parts_free(&parts);
}

TEST(recursion_counts_once)
{
    struct function_parts parts = {0};
    find_parts(&parts, PROFILE(STACK("main;f;f;f", 2), STACK("main;f;g;f;g;f;g", 3)), "f");
    assert_int_equal(parts.sums.self.count, 2);
    assert_int_equal(parts.sums.total.count, 5);
    assert_parts(&parts.lists[PART_CALLER], "main:0=5 g:0=3 ");
    assert_parts(&parts.lists[PART_CALLEE], "g:0=3 ");
    function_parts_free(&parts);
}

RUN_TESTS(cmocka_unit_test(frames_are_as_wide_as_their_weight_and_in_the_order_of_their_names),
          cmocka_unit_test(processes_of_one_name_share_a_frame),
          cmocka_unit_test(a_path_finds_its_frame_in_another_graph_or_else_the_nearest_caller),
          cmocka_unit_test(neighbours_are_the_visible_frames_of_the_same_depth),
          cmocka_unit_test(a_search_counts_each_sample_once_and_goes_round_its_matches),
          cmocka_unit_test(boxes_never_overlap_and_lie_under_their_parents),
          cmocka_unit_test(a_function_has_callers_callees_and_lines_with_the_largest_first),
          cmocka_unit_test(recursion_counts_once))
