#include "model/process_tree.h"

#include <stdlib.h>
#include <string.h>

#include "model/filter.h"
#include "util/alloc.h"
#include "util/array.h"

struct node {
    struct entity *task;
    const struct row *own; /* NULL for an ancestor that has none */
    struct node *parent;
    size_t index;
    size_t pending_children; /* children whose sums have not been added to this node yet */
    bool busy;               /* the process or a descendant ran */
    bool has_children;
    bool is_leaf; /* no node links to it; a child whose link would make a loop does not */
    bool matches;
    bool shown;
};

struct forest {
    struct map by_id;
    struct list nodes;
};

static struct node *node_of(struct forest *forest, struct entity *task)
{
    struct node *node = map_get(&forest->by_id, task->id);
    if (node)
        return node;
    node = xmalloc(sizeof *node);
    map_put(&forest->by_id, task->id, node);
    *node = (struct node){.task = task, .index = forest->nodes.length};
    list_add(&forest->nodes, node);
    return node;
}

/* The links to parents come from entities of different ages, which can contradict each other. */
static bool would_loop(const struct node *node, const struct node *parent)
{
    if (!node->has_children)
        return parent == node;
    while (parent && parent != node)
        parent = parent->parent;
    return parent != NULL;
}

/* Adds the result's rows first, since their entities are newer than those that children link to. */
static void build_forest(struct forest *forest, const struct result *result,
                         const struct entity *root)
{
    for (size_t i = 0; i < result->length; i++) {
        struct node *node = node_of(forest, result->entries[i].row->entity);
        node->own = result->entries[i].row;
        node->busy = !result->entries[i].idle;
    }
    for (size_t i = 0; i < forest->nodes.length; i++) {
        struct node *node = forest->nodes.items[i];
        if (!node->task->parent || !node->task->parent->id || (root && node->task->id == root->id))
            continue;
        struct node *parent = node_of(forest, node->task->parent);
        node->parent = would_loop(node, parent) ? NULL : parent;
        parent->has_children = true;
        parent->pending_children += node->parent != NULL;
    }
}

/* Adds the sums upwards from a leaf, as far as they are complete. So each node is added once. */
static void add_to_ancestors(const struct rows *sums, const struct node *node)
{
    for (; node->parent && node->pending_children == 0; node = node->parent) {
        const struct row *part = rows_at(sums, node->index);
        struct row *sum = rows_at(sums, node->parent->index);
        row_add(sum, part, sums->events);
        sum->processes += part->processes;
        node->parent->busy |= node->busy;
        node->parent->pending_children--;
    }
}

static void add_sums(const struct forest *forest, struct result *result, const struct run *run)
{
    for (size_t i = 0; i < forest->nodes.length; i++) {
        struct node *node = forest->nodes.items[i];
        struct row *sum = rows_add(&result->tree, node->task);
        run_zero_counts(run, sum->counts);
        sum->processes = node->own != NULL;
        node->is_leaf = node->pending_children == 0;
        if (!node->own)
            continue;
        sum->memory = node->own->memory;
        sum->exited = node->own->exited;
        row_add(sum, node->own, run->event_count);
    }
    for (size_t i = 0; i < forest->nodes.length; i++) {
        const struct node *node = forest->nodes.items[i];
        if (node->is_leaf)
            add_to_ancestors(&result->tree, node);
    }
    for (size_t i = 0; i < forest->nodes.length; i++) {
        const struct node *node = forest->nodes.items[i];
        if (node->has_children && snapshot_lacks_subtree(result->snapshot, node->task))
            counts_mark_partial(rows_at(&result->tree, i)->counts, run->event_count);
    }
}

static void list_matches(const struct forest *forest, struct result *result,
                         const struct matcher *matcher)
{
    for (size_t i = 0; i < forest->nodes.length; i++) {
        struct node *node = forest->nodes.items[i];
        node->matches = matcher_test(matcher, rows_at(&result->tree, i));
        for (struct node *above = node; node->matches && above && !above->shown;
             above = above->parent)
            above->shown = true;
    }
    result->length = 0;
    for (size_t i = 0; i < forest->nodes.length; i++) {
        const struct node *node = forest->nodes.items[i];
        if (!node->shown)
            continue;
        struct entry *entry = result_add(result, rows_at(&result->tree, i), !node->busy);
        entry->branch = (struct branch){.parent = node->parent ? node->parent->task->id : 0,
                                        .has_children = node->has_children,
                                        .context = !node->matches};
    }
}

void process_tree_sum(struct result *result, const struct entity *root,
                      const struct matcher *matcher, const struct run *run)
{
    struct forest forest = {0};
    build_forest(&forest, result, root);
    add_sums(&forest, result, run);
    list_matches(&forest, result, matcher);
    map_free(&forest.by_id, free);
    list_free(&forest.nodes);
}

struct link {
    struct entry entry;
    struct link *parent;
    struct link *child; /* the first */
    struct link *sibling;
};

/* `top` becomes the parent of the roots. */
static void link_entries(struct link *top, struct link *links, size_t length)
{
    struct map by_id = {0};

    for (size_t i = 0; i < length; i++)
        map_put(&by_id, links[i].entry.row->entity->id, &links[i]);
    for (size_t i = length; i > 0; i--) {
        struct link *link = &links[i - 1];
        struct link *parent = map_get(&by_id, link->entry.branch.parent);
        link->parent = parent ? parent : top;
        link->sibling = link->parent->child;
        link->parent->child = link;
    }
    map_free(&by_id, NULL);
}

static void place(struct link *link, const struct link *top, const struct map *folded)
{
    struct branch *branch = &link->entry.branch;
    const struct branch *above = &link->parent->entry.branch;
    branch->depth = link->parent == top ? 0 : above->depth + 1;
    branch->has_next_sibling = above->has_next_sibling;
    if (link->sibling && branch->depth < 64)
        branch->has_next_sibling |= UINT64_C(1) << branch->depth;
    branch->folded = link->child && folded && map_get(folded, link->entry.row->entity->id);
}

void process_tree_arrange(struct result *result, const struct map *folded)
{
    struct link *links = xcalloc(result->length + 1, sizeof *links);
    struct link *top = &links[result->length];
    for (size_t i = 0; i < result->length; i++)
        links[i].entry = result->entries[i];
    link_entries(top, links, result->length);
    result->length = 0;
    for (struct link *link = top->child; link;) {
        place(link, top, folded);
        result->entries[result->length++] = link->entry;
        if (link->child && !link->entry.branch.folded) {
            link = link->child;
            continue;
        }
        while (link && !link->sibling)
            link = link->parent;
        link = link ? link->sibling : NULL;
    }
    free(links);
}
