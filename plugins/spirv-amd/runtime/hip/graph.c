/* Graphs made by stream capture. A graph is the list of what was captured, and launching it replays
 * the list. An executable graph is another reference to it. */
#include "runtime.h"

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

void graph_forget_module(GArray *operations, const Module *module)
{
    for (guint i = 0; i < operations->len; i++) {
        Dispatch *dispatch = &g_array_index(operations, Operation, i).dispatch;
        if (dispatch->kernel && dispatch->kernel->module == module)
            dispatch->kernel = NULL;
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
    for (guint i = 0; i < operations->len; i++) {
        Operation operation = g_array_index(operations, Operation, i);
        if (operation.kind == OPERATION_DISPATCH && !operation.dispatch.kernel)
            return runtime_explain(hipErrorInvalidDeviceFunction,
                                   "a graph launches a kernel whose module was unloaded");
        RETURN_IF_FAILED(operation_submit(runtime, stream, operation));
    }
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
