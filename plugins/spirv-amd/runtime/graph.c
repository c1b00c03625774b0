/* Graphs made by stream capture. The order in which work was captured respects every dependency
 * between the streams, so a graph is just that list, and launching it replays it. The list never
 * changes once captured, so an executable graph is another reference to it. */
#include "runtime.h"

static void operation_clear(void *data)
{
    g_free(((Operation *)data)->dispatch.arguments);
}

GArray *graph_new(void)
{
    GArray *operations = g_array_new(FALSE, FALSE, sizeof(Operation));
    g_array_set_clear_func(operations, operation_clear);
    return operations;
}

void *graph_new_handle(Runtime *runtime, GArray *operations)
{
    void *handle = g_malloc(1);
    g_hash_table_insert(runtime->graphs, handle, g_array_ref(operations));
    return handle;
}

static hipError_t run_host_function(Runtime *runtime, const Operation *operation)
{
    RETURN_IF_FAILED(queue_wait(runtime->queue, queue_last_batch(runtime->queue)));
    g_mutex_unlock(&runtime->lock);
    operation->host.function(operation->host.data);
    g_mutex_lock(&runtime->lock);
    return hipSuccess;
}

hipError_t graph_run_or_capture(Runtime *runtime, hipStream_t stream, const Operation *operation)
{
    RETURN_IF_FAILED(stream_check(runtime, stream));
    GArray *capture = stream_capture(stream);
    if (capture) {
        Operation copy = *operation;
        if (copy.kind == OPERATION_DISPATCH)
            copy.dispatch.arguments =
                g_memdup2(copy.dispatch.arguments, copy.dispatch.kernel->argument_bytes);
        g_array_append_val(capture, copy);
        return hipSuccess;
    }
    switch (operation->kind) {
    case OPERATION_DISPATCH:
        return launch_dispatch(runtime, &operation->dispatch);
    case OPERATION_COPY:
        return transfer_copy(runtime, operation->to, operation->from, operation->extent,
                             operation->direction);
    case OPERATION_FILL:
        return transfer_fill(runtime, operation->to, operation->pattern, operation->extent);
    default:
        return run_host_function(runtime, operation);
    }
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                                        unsigned long long flags G_GNUC_UNUSED)
{
    RUNTIME_ENTER(runtime);
    GArray *operations = g_hash_table_lookup(runtime->graphs, graph);
    REQUIRE_VALUE(pGraphExec && operations);
    *pGraphExec = graph_new_handle(runtime, operations);
    return hipSuccess;
}

hipError_t hipGraphInstantiate(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                               hipGraphNode_t *pErrorNode G_GNUC_UNUSED,
                               char *pLogBuffer G_GNUC_UNUSED, size_t bufferSize G_GNUC_UNUSED)
{
    return hipGraphInstantiateWithFlags(pGraphExec, graph, 0);
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    GArray *found = g_hash_table_lookup(runtime->graphs, graphExec);
    REQUIRE_VALUE(found);
    g_autoptr(GArray) operations = g_array_ref(found);
    for (guint i = 0; i < operations->len; i++)
        RETURN_IF_FAILED(
            graph_run_or_capture(runtime, stream, &g_array_index(operations, Operation, i)));
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(g_hash_table_remove(runtime->graphs, graph));
    return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec)
{
    return hipGraphDestroy((hipGraph_t)graphExec);
}
