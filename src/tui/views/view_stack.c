#include "tui/views/view_stack.h"

void view_stack_push(struct tui_view *view)
{
    view->stack->levels[view->ops->level] = view;
}

bool view_stack_has(const struct tui_view *view)
{
    return view->stack->levels[view->ops->level] == view;
}

void view_stack_remove(struct tui_view *view)
{
    if (view_stack_has(view))
        view->stack->levels[view->ops->level] = NULL;
}

struct tui_view *view_stack_top(const struct view_stack *stack)
{
    int level = VIEW_LEVELS - 1;
    while (level > 0 && !stack->levels[level])
        level--;
    return stack->levels[level];
}

struct tui_view *view_stack_scrollable(const struct view_stack *stack)
{
    int level = VIEW_LEVELS - 1;
    while (level > 0 && !(stack->levels[level] && stack->levels[level]->ops->move_by))
        level--;
    return stack->levels[level];
}

void view_stack_draw(const struct view_stack *stack, struct box box)
{
    int level = VIEW_LEVELS - 1;
    while (level > 0 && !(stack->levels[level] && stack->levels[level]->ops->opaque))
        level--;
    for (; level < VIEW_LEVELS; level++)
        if (stack->levels[level] && stack->levels[level]->ops->draw)
            stack->levels[level]->ops->draw(stack->levels[level], box);
}

bool view_stack_key(const struct view_stack *stack, int key)
{
    for (int level = VIEW_LEVELS - 1; level >= 0; level--)
        if (stack->levels[level] && stack->levels[level]->ops->key(stack->levels[level], key))
            return true;
    return false;
}
