/* opencl-run MODULE.spv [REFERENCE.so]: runs a module's kernel `test(global ulong *data, ...)` on
 * the first OpenCL device, as 32 work-items in groups of 8.
 *
 * With a reference, the data are seeded edge cases and noise, the library's `test_item(data, id)`
 * does the same work on the host, and the two buffers must be equal. Without one, the data start as
 * zeroes, `check` runs after `test` if there is one, and the kernels count what they got right and
 * wrong in the first two words (see expect.h). Further arguments are 4x4 RGBA images whose
 * channels count up from 0: the first of floats, the others of unsigned integers. */
#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>
#include <dlfcn.h>
#include <glib.h>
#include <stdint.h>
#include <stdio.h>

enum { ITEMS = 32, GROUP_SIZE = 8, WORDS_PER_ITEM = 4096, WORDS = ITEMS * WORDS_PER_ITEM };
enum { IMAGE_SIDE = 4, IMAGE_CHANNELS = 4 * IMAGE_SIDE * IMAGE_SIDE, MAX_ARGUMENTS = 4 };

static void require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        g_error("%s failed with %d", what, status);
}

static void seed_data(uint64_t *data)
{
    static const uint64_t edges[] = {
        0,
        1,
        2,
        UINT64_MAX,
        UINT64_MAX,
        INT64_MAX,
        (uint64_t)INT64_MIN,
        0x80,
        0x8000,
        0x80000000,
        0x7FFFFFFF,
        0x7FF0000000000000,
        0x7F800000,
        0x3FE000003F000000,
        0xC0040000C0200000,
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < WORDS; i++) {
        uint32_t pick = g_rand_int_range(random, 0, 3 * G_N_ELEMENTS(edges));
        uint64_t noise = (uint64_t)g_rand_int(random) << 32;
        noise |= g_rand_int(random);
        data[i] = pick < G_N_ELEMENTS(edges) ? edges[pick] : noise;
    }
}

static cl_mem make_image(cl_context context, gboolean of_floats)
{
    union {
        float real;
        uint32_t whole;
    } channels[IMAGE_CHANNELS];
    for (uint32_t i = 0; i < IMAGE_CHANNELS; i++) {
        if (of_floats)
            channels[i].real = i;
        else
            channels[i].whole = i;
    }
    cl_image_format format = {CL_RGBA, of_floats ? CL_FLOAT : CL_UNSIGNED_INT32};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = IMAGE_SIDE, .image_height = IMAGE_SIDE};
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, channels, NULL);
}

static void launch(cl_context context, cl_command_queue queue, cl_kernel kernel, cl_mem *arguments)
{
    cl_uint count = 0;
    require(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
            "finding the kernel");
    for (cl_uint i = 0; i < MIN(count, MAX_ARGUMENTS); i++) {
        if (!arguments[i])
            arguments[i] = make_image(context, i == 1);
        require(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]), "setting an argument");
    }
    require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP_SIZE},
                                   0, NULL, NULL),
            "the launch");
}

static void run_on_device(const char *path, uint64_t *data)
{
    cl_platform_id platform;
    cl_device_id device;
    require(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);

    g_autofree char *module = NULL;
    size_t size;
    require(!g_file_get_contents(path, &module, &size, NULL), "reading the module");
    cl_int status;
    cl_program program = clCreateProgramWithIL(context, module, size, &status);
    require(status, "loading the module");
    char log[4096] = "the build";
    if ((status = clBuildProgram(program, 1, &device, "", NULL, NULL)))
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    require(status, log);

    cl_mem arguments[MAX_ARGUMENTS] = {
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, WORDS * sizeof *data, data, NULL)};
    launch(context, queue, clCreateKernel(program, "test", NULL), arguments);
    cl_kernel check = clCreateKernel(program, "check", NULL);
    if (check)
        launch(context, queue, check, arguments);
    require(clEnqueueReadBuffer(queue, arguments[0], CL_TRUE, 0, WORDS * sizeof *data, data, 0,
                                NULL, NULL),
            "reading the results");
}

static int compare_with_host(const char *module, const char *library)
{
    g_autofree uint64_t *device = g_new(uint64_t, WORDS);
    seed_data(device);
    g_autofree uint64_t *host = g_memdup2(device, WORDS * sizeof *device);
    void *handle = dlopen(library, RTLD_NOW);
    void (*test_item)(uint64_t *, uint64_t) = handle ? dlsym(handle, "test_item") : NULL;
    if (!test_item)
        g_error("%s", dlerror());
    for (uint64_t id = 0; id < ITEMS; id++)
        test_item(host, id);
    run_on_device(module, device);

    for (size_t i = 0; i < WORDS; i++) {
        if (device[i] != host[i]) {
            printf("item %zu, word %zu: the device has %016lx, the host %016lx\n",
                   i / WORDS_PER_ITEM, i % WORDS_PER_ITEM, device[i], host[i]);
            return 1;
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return compare_with_host(argv[1], argv[2]);
    g_autofree uint64_t *data = g_new0(uint64_t, WORDS);
    run_on_device(argv[1], data);
    printf("%lu right, %lu wrong\n", data[0], data[1]);
    return data[0] == 0 || data[1] != 0;
}
