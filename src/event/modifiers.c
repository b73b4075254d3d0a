#include "event/modifiers.h"

#include <linux/perf_event.h>
#include <string.h>

/* perf has no U or K, but names ignore case. G and H cannot, since h is perf's hypervisor level. */
bool modifiers_are_valid(const char *letters)
{
    return letters[0] && !letters[strspn(letters, "uUkKGHpP")];
}

struct modifiers modifiers_cut(char *spec)
{
    struct modifiers found = {0};
    for (;;) {
        char *slash = strrchr(spec, '/');
        char *colon = strrchr(slash ? slash : spec, ':');
        char *mark = colon ? colon : slash;
        if (!mark || (slash && slash == strchr(spec, '/')) || !modifiers_are_valid(mark + 1))
            return found;
        found.levels |=
            (strpbrk(mark, "uU") ? LEVEL_USER : 0U) | (strpbrk(mark, "kK") ? LEVEL_KERNEL : 0U);
        found.vm_modes |= (strchr(mark, 'G') ? VM_GUEST : 0U) | (strchr(mark, 'H') ? VM_HOST : 0U);
        mark[mark == slash] = '\0';
    }
}

static bool is_clock(const struct event *event)
{
    const struct encoding *first = &event->terms[0].encoding;
    return event_is_time(event) ||
           (first->type == PERF_TYPE_SOFTWARE && first->config <= PERF_COUNT_SW_TASK_CLOCK);
}

/* The kernel's clocks open with exclude_user or exclude_kernel, but ignore the flag. */
static void apply_levels(unsigned levels, struct event *event)
{
    for (size_t i = 0; levels && i < event->term_count; i++)
        event->terms[i].encoding.levels = levels;
    if (!levels && (event->term_count == 0 || !event->terms[0].encoding.levels))
        return;
    if (event->usage == USAGE_USER_TIME || event->usage == USAGE_SYSTEM_TIME)
        event_mark_unsupported(event, "it is the time of one level already");
    else if (is_clock(event))
        event_mark_unsupported(event, "the kernel does not split a time by level");
    else
        event->usage = USAGE_NONE;
}

/*
 * Only the PMUs of the cores obey exclude_guest and exclude_host. What the kernel counts itself
 * happens in the host, except that its clocks also run during a guest.
 */
static void apply_vm_modes(unsigned vm_modes, struct event *event)
{
    for (size_t i = 0; vm_modes && i < event->term_count; i++)
        event->terms[i].encoding.vm_modes = vm_modes;
    struct encoding *first = &event->terms[0].encoding;
    if (first->hardware || !(vm_modes | first->vm_modes) || event->why_unsupported[0])
        return;
    if (first->vm_modes == VM_HOST && !is_clock(event) &&
        (first->type == PERF_TYPE_SOFTWARE || first->type == PERF_TYPE_TRACEPOINT))
        first->vm_modes = 0;
    else
        event_mark_unsupported(event, "only hardware events tell a guest from its host");
}

void modifiers_apply(struct modifiers modifiers, struct event *event)
{
    apply_levels(modifiers.levels == (LEVEL_USER | LEVEL_KERNEL) ? 0 : modifiers.levels, event);
    apply_vm_modes(modifiers.vm_modes == (VM_GUEST | VM_HOST) ? 0 : modifiers.vm_modes, event);
}

void modifiers_append(char *text, size_t size, const struct encoding *encoding)
{
    static const char *const levels[] = {"", [LEVEL_USER] = "u", [LEVEL_KERNEL] = "k"};
    static const char *const vm_modes[] = {"", [VM_GUEST] = "G", [VM_HOST] = "H"};
    if (encoding_has_modifiers(encoding))
        text_append(text, size, ":%s%s", levels[encoding->levels], vm_modes[encoding->vm_modes]);
}
