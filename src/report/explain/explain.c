#include "report/explain/explain.h"

static struct place locate(const struct explainer *explainer, const struct finding *finding)
{
    struct place place = place_on_device(explainer->arena, &finding->device_stack);
    const struct host_stack *stack = finding->launch.stack.count ? &finding->launch.stack
                                     : finding->call.stack.count ? &finding->call.stack
                                                                 : &finding->object.allocated;
    return place.at ? place
                    : place_on_host(explainer->arena, explainer->symbolizer, stack, finding->launch.kernel);
}

static const char *describe(const struct explainer *explainer, const struct finding *finding)
{
    return arena_format(explainer->arena, "cause %d %s %s", finding->cause,
                        finding->call.name ? finding->call.name : "",
                        finding->subject ? finding->subject : "");
}

struct explanation explain_finding(const struct explainer *explainer, const struct finding *finding,
                                   const struct explanation *failed_allocation)
{
    (void)failed_allocation;
    return (struct explanation){.kind = cause_kind(finding->cause),
                                .message = describe(explainer, finding),
                                .location = locate(explainer, finding),
                                .help = "look at this line",
                                .evidence = finding};
}

struct note explain_consequence(const struct explainer *explainer, const struct finding *finding,
                                const struct explanation *cause)
{
    return (struct note){"surfaced", cause->kind, locate(explainer, finding)};
}

struct unchecked explain_unchecked(const struct explainer *explainer, const struct finding *finding)
{
    return (struct unchecked){"code", describe(explainer, finding), "look at this line",
                              locate(explainer, finding)};
}
