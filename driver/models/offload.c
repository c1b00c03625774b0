/* Parts of a Model that several models share. */
#include "models/offload.h"

bool offload_has_source(const Targets *targets, const Model *model)
{
    FOR_EACH (const Input, input, targets->request->inputs)
        if (input->path && model->claims(targets->request, input))
            return true;
    return false;
}

/* Clang's driver compiles a preprocessed file for the host, even when it is asked for a device. */
Node *offload_refuse_preprocessed(Node *input)
{
    const Request *request = input->target->targets->request;
    if (input->type == GANTRY_TYPE_PREPROCESSED && !request->host_only)
        fail(&request->context->error,
             "'%s' is preprocessed for one target; compile its source instead, or add "
             "--offload-host-only",
             input->source->path);
    return input;
}

void offload_add_embedding(const Target *target, const gantry_step *step, GPtrArray *words)
{
    const Targets *targets = target->targets;
    const gantry_file *code = step->inputs[1];
    if (!code)
        return;
    if (model_of(targets)->packaged)
        WORDS_ADD(words, "-Xclang",
                  arena_format(targets->context->arena, "-fembed-offload-object=%s", code->path));
    else
        WORDS_ADD(words, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", code->path);
}
