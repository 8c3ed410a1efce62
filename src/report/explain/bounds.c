// An access outside the object that its pointer came from.

#include "report/explain/families.h"
#include "report/explain/reach.h"

static const char *describe_label(const struct draft *draft, const struct reach *reach)
{
    const char *preposition = draft->finding->access.kind == ACCESS_WRITE ? "to" : "of";
    const char *access =
        draft_say(draft, "%s %s %s %" PRId64, draft_access(draft), preposition, reach->unit, reach->first);
    if (reach->first < 0)
        return draft_say(
            draft, "%s, %s before the start", access,
            words_size(draft->arena, draft->finding->object.start - draft->finding->access.address));
    if (!reach->length)
        return draft_say(draft, "%s; there is room for none", access);
    return draft_say(draft, "%s; the last is %" PRId64, access, reach->length - 1);
}

static const char *describe_side(const struct draft *draft, bool is_before)
{
    if (draft->finding->access.kind == ACCESS_ATOMIC)
        return is_before ? "does an atomic update before the start of"
                         : "does an atomic update past the end of";
    return draft_say(draft, "%s %s", draft_verb(draft),
                     is_before ? "before the start of" : "past the end of");
}

void explain_out_of_bounds(struct draft *draft)
{
    const struct object_facts *object = &draft->finding->object;
    struct explanation *out = &draft->out;
    if (!object->kind) {
        out->message = draft_say(draft, "%s %s memory outside every object", draft->actor, draft_verb(draft));
        out->label = draft_access(draft);
        out->help = "the index is out of range: test it against the length of the array that it is meant for";
        draft_tell_threads(draft);
        draft_tell_launch(draft);
        return;
    }

    struct reach reach = reach_measure(draft);
    if (object->kind == OBJECT_DYNAMIC_SHARED && !object->bytes)
        out->message = draft_say(draft, "%s %s dynamic shared memory, but was launched with none",
                                 draft->actor, draft_verb(draft));
    else
        out->message = draft_say(draft, "%s %s %s", draft->actor, describe_side(draft, reach.first < 0),
                                 draft_object(draft));
    out->label = describe_label(draft, &reach);
    out->help = reach_advise(draft, &reach);
    draft_tell_threads(draft);
    if (reach.low != reach.high)
        draft_add_fact(draft, draft_say(draft, "the wrong accesses span %ss %" PRId64 " to %" PRId64,
                                        reach.unit, reach.low, reach.high));
    draft_tell_history(draft);
    draft_tell_launch(draft);
}
