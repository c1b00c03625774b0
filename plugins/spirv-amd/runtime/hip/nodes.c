/* Building a graph node by node, and asking what it holds. */
#include "runtime.h"

static hipError_t check_nodes(const Runtime *runtime, const Graph *graph, Node *const *nodes,
                              size_t count)
{
    RETURN_IF_FAILED(graph_check(runtime, graph, false));
    REQUIRE_VALUE(nodes || !count);
    for (size_t i = 0; i < count; i++)
        REQUIRE_VALUE(g_hash_table_contains(runtime->graph_nodes, nodes[i]) &&
                      nodes[i]->graph == graph);
    return hipSuccess;
}

/* The arguments with which each of HIP's calls for a new node begins. */
typedef struct {
    Node **result;
    Graph *graph;
    Node *const *dependencies;
    size_t count;
} NewNode;

#define NEW_NODE_PARAMETERS                                                                        \
    hipGraphNode_t *pGraphNode, hipGraph_t graph, const hipGraphNode_t *pDependencies,             \
        size_t numDependencies
#define NEW_NODE ((NewNode){pGraphNode, graph, pDependencies, numDependencies})

static hipError_t add_node(Runtime *runtime, NewNode wanted, GArray *operations)
{
    REQUIRE_VALUE(wanted.result);
    RETURN_IF_FAILED(check_nodes(runtime, wanted.graph, wanted.dependencies, wanted.count));
    Node *node = graph_add_node(wanted.graph, operations);
    for (size_t i = 0; i < wanted.count; i++)
        g_ptr_array_add(node->dependencies, wanted.dependencies[i]);
    *wanted.result = node;
    return hipSuccess;
}

static hipError_t add_operation(NewNode wanted, Operation operation)
{
    RUNTIME_ENTER(runtime);
    if (operation.kind != OPERATION_HOST)
        RETURN_IF_FAILED(transfer_check(runtime, &operation));
    g_autoptr(GArray) operations = graph_new_operations();
    graph_append_operation(operations, &operation);
    return add_node(runtime, wanted, operations);
}

hipError_t hipGraphAddEmptyNode(NEW_NODE_PARAMETERS)
{
    RUNTIME_ENTER(runtime);
    g_autoptr(GArray) operations = graph_new_operations();
    return add_node(runtime, NEW_NODE, operations);
}

static hipError_t append_launch(Runtime *runtime, const hipKernelNodeParams *parameters,
                                GArray *operations)
{
    REQUIRE_VALUE(parameters);
    Launch launch = {.grid = parameters->gridDim,
                     .block = parameters->blockDim,
                     .shared_bytes = parameters->sharedMemBytes,
                     .values = parameters->kernelParams,
                     .extra = parameters->extra};
    launch.kernel = module_as_kernel(runtime, parameters->func);
    if (!launch.kernel)
        RETURN_IF_FAILED(module_find_kernel(runtime, parameters->func, &launch.kernel));
    char arguments[HIP_MAX_ARGUMENT_BYTES];
    Operation operation;
    RETURN_IF_FAILED(launch_prepare(runtime, &launch, arguments, &operation));
    graph_append_operation(operations, &operation);
    return hipSuccess;
}

hipError_t hipGraphAddKernelNode(NEW_NODE_PARAMETERS, const hipKernelNodeParams *pNodeParams)
{
    RUNTIME_ENTER(runtime);
    g_autoptr(GArray) operations = graph_new_operations();
    RETURN_IF_FAILED(append_launch(runtime, pNodeParams, operations));
    return add_node(runtime, NEW_NODE, operations);
}

static hipError_t replace_launch(Runtime *runtime, Node *node,
                                 const hipKernelNodeParams *parameters)
{
    REQUIRE_VALUE(g_hash_table_contains(runtime->graph_nodes, node) && node->operations->len == 1 &&
                  g_array_index(node->operations, Operation, 0).kind == OPERATION_DISPATCH);
    g_autoptr(GArray) operations = graph_new_operations();
    RETURN_IF_FAILED(append_launch(runtime, parameters, operations));
    g_array_unref(node->operations);
    node->operations = g_steal_pointer(&operations);
    return hipSuccess;
}

hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams *pNodeParams)
{
    RUNTIME_ENTER(runtime);
    return replace_launch(runtime, node, pNodeParams);
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node,
                                           const hipKernelNodeParams *pNodeParams)
{
    RUNTIME_ENTER(runtime);
    const Graph *graph = (Graph *)hGraphExec;
    RETURN_IF_FAILED(graph_check(runtime, graph, true));
    for (guint i = 0; i < graph->nodes->len; i++)
        if (((Node *)graph->nodes->pdata[i])->original == node)
            return replace_launch(runtime, graph->nodes->pdata[i], pNodeParams);
    return runtime_fail(hipErrorInvalidValue);
}

hipError_t hipGraphAddMemcpyNode(NEW_NODE_PARAMETERS, const hipMemcpy3DParms *pCopyParams)
{
    Operation operation;
    RETURN_IF_FAILED(copy_describe(pCopyParams, &operation));
    return add_operation(NEW_NODE, operation);
}

hipError_t hipGraphAddMemcpyNode1D(NEW_NODE_PARAMETERS, void *dst, const void *src, size_t count,
                                   hipMemcpyKind kind)
{
    return add_operation(NEW_NODE,
                         (Operation){OPERATION_COPY, .to = {dst, count, 0},
                                     .from = {(char *)src, count, 0},
                                     .extent = make_hipExtent(count, 1, 1), .direction = kind});
}

hipError_t hipGraphAddMemsetNode(NEW_NODE_PARAMETERS, const hipMemsetParams *pMemsetParams)
{
    REQUIRE_VALUE(pMemsetParams);
    hipMemsetParams fill = *pMemsetParams;
    size_t width = 0;
    REQUIRE_VALUE((fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4) &&
                  g_size_checked_mul(&width, fill.width, fill.elementSize));
    return add_operation(NEW_NODE,
                         (Operation){OPERATION_FILL,
                                     .to = {fill.dst, fill.height > 1 ? fill.pitch : width, 0},
                                     .extent = make_hipExtent(width, fill.height, 1),
                                     .pattern = copy_repeat(fill.value, fill.elementSize)});
}

hipError_t hipGraphAddHostNode(NEW_NODE_PARAMETERS, const hipHostNodeParams *pNodeParams)
{
    REQUIRE_VALUE(pNodeParams && pNodeParams->fn);
    return add_operation(NEW_NODE,
                         (Operation){OPERATION_HOST, .host = {.function = pNodeParams->fn,
                                                              .data = pNodeParams->userData}});
}

hipError_t hipGraphAddChildGraphNode(NEW_NODE_PARAMETERS, hipGraph_t childGraph)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(graph_check(runtime, childGraph, false));
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    RETURN_IF_FAILED(graph_sort(childGraph, sorted));
    g_autoptr(GArray) operations = graph_new_operations();
    for (guint i = 0; i < sorted->len; i++) {
        const GArray *own = ((Node *)sorted->pdata[i])->operations;
        for (guint j = 0; j < own->len; j++) {
            RETURN_IF_FAILED(graph_check_loaded(&g_array_index(own, Operation, j)));
            graph_append_operation(operations, &g_array_index(own, Operation, j));
        }
    }
    return add_node(runtime, NEW_NODE, operations);
}

hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t *from,
                                   const hipGraphNode_t *to, size_t numDependencies)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(check_nodes(runtime, graph, from, numDependencies));
    RETURN_IF_FAILED(check_nodes(runtime, graph, to, numDependencies));
    for (size_t i = 0; i < numDependencies; i++)
        REQUIRE_VALUE(from[i] != to[i] && !g_ptr_array_find(to[i]->dependencies, from[i], NULL));
    for (size_t i = 0; i < numDependencies; i++)
        g_ptr_array_add(to[i]->dependencies, from[i]);
    return hipSuccess;
}

/* With no array, this gives only the count. An array with room to spare is filled up with NULL. */
static hipError_t list_nodes(const GPtrArray *found, Node **nodes, size_t *count)
{
    REQUIRE_VALUE(count);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < found->len ? found->pdata[i] : NULL;
    *count = nodes ? MIN(*count, found->len) : found->len;
    return hipSuccess;
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *numNodes)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(graph_check(runtime, graph, false));
    return list_nodes(graph->nodes, nodes, numNodes);
}

hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t *pDependencies,
                                       size_t *pNumDependencies)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(g_hash_table_contains(runtime->graph_nodes, node));
    return list_nodes(node->dependencies, pDependencies, pNumDependencies);
}
