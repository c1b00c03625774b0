// Times the HIP runtime beside bare Vulkan and memcpy, turn about, and prints the best of each as
// lines of "name ours theirs". The argument is an empty compute shader with one push constant.
#include "../../run/hip/Inputs/check.h"
#include <chrono>
#include <fstream>
#include <iterator>
#include <sys/resource.h>
#include <vector>
#include <vulkan/vulkan.h>

#define VK(call) EXPECT_EQUAL(call, VK_SUCCESS)

__global__ void empty(int)
{
}

// The least that a program must do to run dispatches in order and see their results.
class BareVulkan
{
  public:
    explicit BareVulkan(const char *shader_path)
    {
        VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
        application.apiVersion = VK_API_VERSION_1_3;
        VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
        instance_info.pApplicationInfo = &application;
        VkInstance instance;
        VK(vkCreateInstance(&instance_info, nullptr, &instance));
        VkPhysicalDevice physical;
        uint32_t count = 1;
        VK(vkEnumeratePhysicalDevices(instance, &count, &physical));
        float priority = 1;
        VkDeviceQueueCreateInfo queue_info = {
            VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
        VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1,
                                          &queue_info};
        VK(vkCreateDevice(physical, &device_info, nullptr, &device));
        vkGetDeviceQueue(device, 0, 0, &queue);

        VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
        VK(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
        VkCommandBufferAllocateInfo buffer_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                   nullptr, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                   1};
        VK(vkAllocateCommandBuffers(device, &buffer_info, &commands));
        VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        VK(vkCreateFence(device, &fence_info, nullptr, &fence));
        create_pipeline(shader_path);
    }

    void run(int dispatches)
    {
        VK(vkResetCommandPool(device, pool, 0));
        VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        VK(vkBeginCommandBuffer(commands, &begin));
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                   VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT};
        for (int i = 0; i < dispatches; i++) {
            vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof i, &i);
            vkCmdDispatch(commands, 1, 1, 1);
            vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                 VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                 0, 1, &barrier, 0, nullptr, 0, nullptr);
        }
        VK(vkEndCommandBuffer(commands));
        VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO};
        submit.commandBufferCount = 1;
        submit.pCommandBuffers = &commands;
        VK(vkQueueSubmit(queue, 1, &submit, fence));
        VK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
        VK(vkResetFences(device, 1, &fence));
    }

  private:
    void create_pipeline(const char *shader_path)
    {
        std::ifstream file(shader_path, std::ios::binary);
        std::vector<char> code(std::istreambuf_iterator<char>(file), {});
        VkShaderModuleCreateInfo shader_info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                nullptr, 0, code.size(),
                                                (const uint32_t *)code.data()};
        VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(int)};
        VkPipelineLayoutCreateInfo layout_info = {
            VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 0, nullptr, 1, &range};
        VK(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));
        VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
        info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      nullptr,
                      0,
                      VK_SHADER_STAGE_COMPUTE_BIT,
                      VK_NULL_HANDLE,
                      "main"};
        info.layout = layout;
        VK(vkCreateShaderModule(device, &shader_info, nullptr, &info.stage.module));
        VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    }

    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

static void launch_and_wait(int launches)
{
    for (int i = 0; i < launches; i++)
        empty<<<1, 1>>>(i);
    FINISH();
}

template <typename Work> static double microseconds(Work work, int repeats)
{
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; i++)
        work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           repeats;
}

template <typename Ours, typename Theirs>
static void compare(const char *name, int repeats, Ours ours, Theirs theirs)
{
    double our_best = INFINITY, their_best = INFINITY;
    for (int round = 0; round < 7; round++) {
        our_best = std::min(our_best, microseconds(ours, repeats));
        their_best = std::min(their_best, microseconds(theirs, repeats));
    }
    printf("%s %f %f\n", name, our_best, their_best);
}

static long peak_kibibytes()
{
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

int main(int, char **argv)
{
    launch_and_wait(10000);
    long early_peak = peak_kibibytes();
    launch_and_wait(100000);
    printf("memory %ld %ld\n", peak_kibibytes(), early_peak);

    BareVulkan bare(argv[1]);
    compare("waited", 1000, [] { launch_and_wait(1); }, [&] { bare.run(1); });
    compare("queued", 2, [] { launch_and_wait(1000); }, [&] { bare.run(1000); });

    const size_t size = 64 << 20;
    std::vector<char> first(size, 1), second(size, 2);
    // Buffers of its own, so that neither side warms the cache for the other.
    std::vector<char> source(size, 3), target(size, 4);
    char *device, *other;
    OK(hipMalloc(&device, size));
    OK(hipMalloc(&other, size));
    auto plain = [&] {
        memcpy(target.data(), source.data(), size);
        asm volatile("" : : "r"(target.data()) : "memory");
    };
    compare(
        "upload", 2, [&] { OK(hipMemcpy(device, first.data(), size, hipMemcpyHostToDevice)); },
        plain);
    compare(
        "within", 2, [&] { OK(hipMemcpy(other, device, size, hipMemcpyDeviceToDevice)); }, plain);
    compare(
        "download", 2, [&] { OK(hipMemcpy(second.data(), other, size, hipMemcpyDeviceToHost)); },
        plain);
}
