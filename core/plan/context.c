#include "plan/context.h"

void *context_memory(PlanContext *context, const char *key, size_t size)
{
    void *block = g_hash_table_lookup(context->memory, key);
    if (!block) {
        block = arena_take(context->arena, g_malloc0(size));
        g_hash_table_insert(context->memory, (void *)arena_copy(context->arena, key), block);
    }
    return block;
}

const char *context_temporary(PlanContext *context, const char *stem, const char *extension)
{
    return arena_format(context->arena, "%s/%s-%u.%s", context->scratch, stem,
                        ++context->temporaries, extension);
}

void context_warn(PlanContext *context, const char *message)
{
    if (!words_contain(words_of(context->warnings), message))
        words_add(context->warnings, message);
}

const char *context_model_name(const PlanContext *context, gantry_model model)
{
    return context->registry->vocabulary.models[model];
}

gantry_list *collector(PlanContext *context, GPtrArray *items)
{
    gantry_list *list = ARENA_NEW(context->arena, gantry_list);
    *list = (gantry_list){context->arena, items};
    return list;
}
