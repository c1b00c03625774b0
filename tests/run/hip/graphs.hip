// Graphs that are built node by node, and graphs that allocate.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t %t.dot
// RUN: %lavapipe env GANTRY_VULKAN_DISCRETE=1 %t %t.dot
// RUN: FileCheck %s < %t.dot
// CHECK: "[[FIRST:.*]]" [label="empty"]
// CHECK: "[[SECOND:.*]]" [label="_Z12append_digitPii"]
// CHECK: "[[FIRST]]" -> "[[SECOND]]"
#include "Inputs/check.h"

extern "C" hipError_t hipGraphDebugDotPrint(hipGraph_t, const char *, unsigned);

__global__ void append_digit(int *value, int digit)
{
    *value = *value * 10 + digit;
}

struct Digit {
    int *value, digit;
    void *arguments[2] = {&value, &digit};
    hipKernelNodeParams parameters = {dim3(1), nullptr, (void *)append_digit, dim3(1), arguments, 0};
};

static hipGraphNode_t add_digit(hipGraph_t graph, int *value, int digit, hipGraphNode_t after = nullptr)
{
    hipGraphNode_t node;
    Digit launch{value, digit};
    OK(hipGraphAddKernelNode(&node, graph, &after, after != nullptr, &launch.parameters));
    return node;
}

static hipGraph_t new_graph()
{
    hipGraph_t graph;
    OK(hipGraphCreate(&graph, 0));
    return graph;
}

static hipGraphExec_t instantiate(hipGraph_t graph)
{
    hipGraphExec_t executable;
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    return executable;
}

static int run(hipGraphExec_t executable, int *value)
{
    *value = 0;
    OK(hipGraphLaunch(executable, nullptr));
    OK(hipDeviceSynchronize());
    return *value;
}

static void test_order_and_changes()
{
    int *value = mapped_array<int>(1);
    hipGraph_t graph = new_graph();
    hipGraphNode_t nodes[] = {add_digit(graph, value, 3), add_digit(graph, value, 2), add_digit(graph, value, 1)};
    OK(hipGraphAddDependencies(graph, nodes + 1, nodes, 2));
    EXPECT_EQUAL(hipGraphAddDependencies(graph, nodes + 1, nodes, 1), hipErrorInvalidValue);
    hipGraphExec_t first = instantiate(graph);

    // An executable graph and the graph that it came from change apart.
    add_digit(graph, value, 4, nodes[0]);
    Digit seven{value, 7}, eight{value, 8};
    OK(hipGraphKernelNodeSetParams(nodes[1], &seven.parameters));
    EXPECT_EQUAL(run(first, value), 123);
    OK(hipGraphExecKernelNodeSetParams(first, nodes[2], &eight.parameters));
    EXPECT_EQUAL(run(first, value), 823);
    EXPECT_EQUAL(run(instantiate(graph), value), 1734);

    hipGraph_t parent = new_graph();
    hipGraphNode_t child, earlier = add_digit(parent, value, 9);
    EXPECT_EQUAL(hipGraphAddEmptyNode(&child, parent, nodes, 1), hipErrorInvalidValue);
    OK(hipGraphAddChildGraphNode(&child, parent, &earlier, 1, graph));
    OK(hipGraphAddDependencies(graph, nodes, nodes + 2, 1));
    EXPECT_EQUAL(hipGraphInstantiateWithFlags(&(hipGraphExec_t &)earlier, graph, 0), hipErrorInvalidValue);
    OK(hipGraphDestroy(graph));
    EXPECT_EQUAL(hipGraphKernelNodeSetParams(nodes[1], &seven.parameters), hipErrorInvalidValue);
    EXPECT_EQUAL(run(instantiate(parent), value), 91734);
    EXPECT_EQUAL(run(first, value), 823);
}

static void test_kinds_of_nodes()
{
    static int result[2];
    int *device, *sum = mapped_array<int>(1);
    OK(hipMalloc(&device, sizeof result));
    hipGraph_t graph = new_graph();
    hipGraphNode_t fill, copy, host;
    hipMemsetParams fives = {device, sizeof(int), 1, 0, 5, 2};
    OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &fives));
    hipGraphNode_t kernel = add_digit(graph, device, 6, fill);
    OK(hipGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, result, device, sizeof result, hipMemcpyDeviceToHost));
    hipHostNodeParams add = {[](void *sum) { *(int *)sum = result[0] + result[1]; }, sum};
    OK(hipGraphAddHostNode(&host, graph, &copy, 1, &add));
    EXPECT_EQUAL(run(instantiate(graph), sum), 61);

    hipGraphNode_t listed[5];
    size_t count = 5;
    OK(hipGraphGetNodes(graph, listed, &count));
    EXPECT(count == 4 && listed[0] == fill && listed[3] == host && !listed[4]);
    OK(hipGraphNodeGetDependencies(host, listed, &count));
    EXPECT(count == 1 && listed[0] == copy);
}

static void test_allocation_in_capture(bool frees)
{
    int *value = mapped_array<int>(1), *scratch;
    hipStream_t stream;
    hipGraph_t graph;
    OK(hipStreamCreate(&stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipMallocAsync((void **)&scratch, sizeof *scratch, stream));
    OK(hipMemsetD32Async(scratch, 4, 1, stream));
    append_digit<<<1, 1, 0, stream>>>(scratch, 2);
    OK(hipMemcpyAsync(value, scratch, sizeof *value, hipMemcpyDefault, stream));
    if (frees)
        OK(hipFreeAsync(scratch, stream));
    OK(hipStreamEndCapture(stream, &graph));
    hipGraphExec_t executable = instantiate(graph);
    OK(hipGraphDestroy(graph));
    for (int launch = 0; launch < 3; launch++) {
        int *other;
        OK(hipMalloc(&other, sizeof *other));
        EXPECT(other != scratch);
        EXPECT_EQUAL(run(executable, value), 42);
        EXPECT_EQUAL(hipFree(scratch), frees ? hipErrorInvalidValue : hipSuccess);
    }
    size_t size;
    OK(hipGraphExecDestroy(executable));
    EXPECT_EQUAL(hipMemPtrGetInfo(scratch, &size), hipErrorInvalidValue);
}

int main(int, char **argv)
{
    test_order_and_changes();
    test_kinds_of_nodes();
    test_allocation_in_capture(true);
    test_allocation_in_capture(false);

    hipGraph_t graph = new_graph();
    hipGraphNode_t root;
    OK(hipGraphAddEmptyNode(&root, graph, nullptr, 0));
    add_digit(graph, nullptr, 1, root);
    OK(hipGraphDebugDotPrint(graph, argv[1], 0));
    OK(hipDeviceReset());
    EXPECT_EQUAL(hipGraphDestroy(graph), hipErrorInvalidValue);
}
