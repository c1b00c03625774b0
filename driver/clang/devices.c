#include "clang/model.h"

GPtrArray *devices_by_triple(const Targets *targets)
{
    GPtrArray *firsts = arena_list(targets->context->arena);
    GHashTable *triples = arena_table(targets->context->arena);
    FOR_EACH (Target, device, targets->devices)
        if (g_hash_table_add(triples, (void *)device->call.triple))
            g_ptr_array_add(firsts, device);
    return firsts;
}

static Target *with_host_args(const Target *device)
{
    const Targets *targets = device->targets;
    Target *view = ARENA_NEW(targets->context->arena, Target);
    *view = *device;
    view->call.handle = view;
    view->args = targets->host->args;
    view->call.args = targets->host->call.args;
    view->dropped = targets->host->dropped;
    return view;
}

GPtrArray *devices_with_host_args(const Targets *targets)
{
    GPtrArray *views = arena_list(targets->context->arena);
    if (!model_of(targets)->triples_option)
        g_ptr_array_add(views, with_host_args(devices_most_basic(targets)));
    else
        FOR_EACH (const Target, device, devices_by_triple(targets))
            g_ptr_array_add(views, with_host_args(device));
    return views;
}

Target *devices_most_basic(const Targets *targets)
{
    FOR_EACH (Target, target, targets->devices)
        if (!target->toolchain->base)
            return target;
    return targets->devices->pdata[0];
}
