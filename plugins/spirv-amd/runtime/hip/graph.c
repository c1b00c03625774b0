/* Graphs as wholes. There is one queue, so launching a graph submits its nodes' work in an order
 * that respects their dependencies. An executable graph is a copy whose nodes are in that order. */
#include "runtime.h"

#include <stdio.h>

GArray *graph_new_operations(void)
{
    GArray *operations = g_array_new(FALSE, FALSE, sizeof(Operation));
    g_array_set_clear_func(operations, operation_clear);
    return operations;
}

void graph_append_operation(GArray *operations, const Operation *operation)
{
    Operation copy = operation_copy(operation);
    copy.blocks_caller = false;
    copy.is_in_graph = true;
    g_array_append_val(operations, copy);
}

static void node_free(void *data)
{
    Node *node = data;
    g_hash_table_remove(runtime_get()->graph_nodes, node);
    g_array_unref(node->operations);
    g_ptr_array_unref(node->dependencies);
    g_free(node);
}

Graph *graph_new(void)
{
    Graph *graph = g_new0(Graph, 1);
    graph->nodes = g_ptr_array_new_with_free_func(node_free);
    return graph;
}

void graph_free(void *graph)
{
    g_ptr_array_unref(((Graph *)graph)->nodes);
    g_free(graph);
}

Node *graph_add_node(Graph *graph, GArray *operations)
{
    Node *node = g_new(Node, 1);
    *node = (Node){graph, g_array_ref(operations), .dependencies = g_ptr_array_new()};
    g_ptr_array_add(graph->nodes, node);
    g_hash_table_add(runtime_get()->graph_nodes, node);
    return node;
}

hipError_t graph_check(const Runtime *runtime, const Graph *graph, bool is_executable)
{
    REQUIRE_VALUE(g_hash_table_contains(runtime->graphs, graph) &&
                  graph->is_executable == is_executable);
    return hipSuccess;
}

void graph_forget_module(const Runtime *runtime, const Module *module)
{
    GHashTableIter nodes;
    g_hash_table_iter_init(&nodes, runtime->graph_nodes);
    for (Node *node; g_hash_table_iter_next(&nodes, (void **)&node, NULL);) {
        for (guint i = 0; i < node->operations->len; i++) {
            Dispatch *dispatch = &g_array_index(node->operations, Operation, i).dispatch;
            if (dispatch->kernel && dispatch->kernel->module == module)
                dispatch->kernel = NULL;
        }
    }
}

/* Adds the node to `sorted`, after all that it depends on. `is_done` has the nodes that the walk
 * has met. Returns false if they form a cycle. */
static bool sort_from(Node *start, GHashTable *is_done, GPtrArray *sorted)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, start);
    while (stack->len) {
        Node *node = stack->pdata[stack->len - 1];
        if (g_hash_table_contains(is_done, node)) {
            if (!g_hash_table_lookup(is_done, node))
                g_ptr_array_add(sorted, node);
            g_hash_table_insert(is_done, node, GINT_TO_POINTER(true));
            g_ptr_array_set_size(stack, (int)stack->len - 1);
            continue;
        }
        g_hash_table_insert(is_done, node, GINT_TO_POINTER(false));
        for (guint i = 0; i < node->dependencies->len; i++) {
            void *earlier = node->dependencies->pdata[i];
            if (!g_hash_table_contains(is_done, earlier))
                g_ptr_array_add(stack, earlier);
            else if (!g_hash_table_lookup(is_done, earlier))
                return false;
        }
    }
    return true;
}

hipError_t graph_sort(const Graph *graph, GPtrArray *sorted)
{
    g_autoptr(GHashTable) is_done = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graph->nodes->len; i++)
        if (!sort_from(graph->nodes->pdata[i], is_done, sorted))
            return runtime_explain(hipErrorInvalidValue, "a graph's dependencies form a cycle");
    return hipSuccess;
}

hipError_t hipGraphCreate(hipGraph_t *pGraph, unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(pGraph && !flags);
    *pGraph = graph_new();
    g_hash_table_add(runtime->graphs, *pGraph);
    return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                                        unsigned long long flags G_GNUC_UNUSED)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(pGraphExec);
    RETURN_IF_FAILED(graph_check(runtime, graph, false));
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    RETURN_IF_FAILED(graph_sort(graph, sorted));
    Graph *executable = graph_new();
    executable->is_executable = true;
    for (guint i = 0; i < sorted->len; i++) {
        const Node *node = sorted->pdata[i];
        graph_add_node(executable, node->operations)->original = node;
    }
    g_hash_table_add(runtime->graphs, executable);
    *pGraphExec = (hipGraphExec_t)executable;
    return hipSuccess;
}

hipError_t hipGraphInstantiate(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                               hipGraphNode_t *pErrorNode G_GNUC_UNUSED,
                               char *pLogBuffer G_GNUC_UNUSED, size_t bufferSize G_GNUC_UNUSED)
{
    return hipGraphInstantiateWithFlags(pGraphExec, graph, 0);
}

hipError_t graph_check_loaded(const Operation *operation)
{
    if (operation->kind != OPERATION_DISPATCH || operation->dispatch.kernel)
        return hipSuccess;
    return runtime_explain(hipErrorInvalidDeviceFunction,
                           "a graph launches a kernel whose module was unloaded");
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    const Graph *graph = (Graph *)graphExec;
    RETURN_IF_FAILED(graph_check(runtime, graph, true));
    /* Another thread may change or destroy the graph while this one waits. */
    g_autoptr(GPtrArray) work = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < graph->nodes->len; i++)
        g_ptr_array_add(work, g_array_ref(((Node *)graph->nodes->pdata[i])->operations));
    for (guint i = 0; i < work->len; i++) {
        const GArray *operations = work->pdata[i];
        for (guint j = 0; j < operations->len; j++) {
            Operation operation = g_array_index(operations, Operation, j);
            RETURN_IF_FAILED(graph_check_loaded(&operation));
            RETURN_IF_FAILED(operation_submit(runtime, stream, operation));
        }
    }
    return hipSuccess;
}

static hipError_t destroy(Graph *graph, bool is_executable)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(graph_check(runtime, graph, is_executable));
    g_hash_table_remove(runtime->graphs, graph);
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph)
{
    return destroy(graph, false);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec)
{
    return destroy((Graph *)graphExec, true);
}

static const char *node_label(const Node *node)
{
    static const char *const names[] = {
        [OPERATION_DISPATCH] = "kernel", [OPERATION_COPY] = "copy",
        [OPERATION_FILL] = "fill",       [OPERATION_ALLOCATE] = "allocation",
        [OPERATION_FREE] = "free",       [OPERATION_HOST] = "host function",
    };
    if (node->operations->len != 1)
        return node->operations->len ? "graph" : "empty";
    const Operation *operation = &g_array_index(node->operations, Operation, 0);
    return operation->dispatch.kernel ? operation->dispatch.kernel->name : names[operation->kind];
}

hipError_t hipGraphDebugDotPrint(hipGraph_t graph, const char *path,
                                 unsigned int flags G_GNUC_UNUSED)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(path);
    RETURN_IF_FAILED(graph_check(runtime, graph, false));
    FILE *file = fopen(path, "we");
    REQUIRE(file, hipErrorOperatingSystem);
    fputs("digraph {\n", file);
    for (guint i = 0; i < graph->nodes->len; i++) {
        const Node *node = graph->nodes->pdata[i];
        fprintf(file, "  \"%p\" [label=\"%s\"]\n", (void *)node, node_label(node));
        for (guint j = 0; j < node->dependencies->len; j++)
            fprintf(file, "  \"%p\" -> \"%p\"\n", node->dependencies->pdata[j], (void *)node);
    }
    fputs("}\n", file);
    REQUIRE(fclose(file) == 0, hipErrorOperatingSystem);
    return hipSuccess;
}
