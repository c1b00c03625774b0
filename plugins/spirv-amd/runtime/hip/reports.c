/* What the sanitizers print. As with the host's, a bad address ends the program at once, and the
 * thread sanitizer lets it go on and changes its exit status. */
#include "sanitizers.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ADDRESS_STATUS 1
#define THREAD_STATUS 66
/* An address this close before an allocation is taken to be meant for it. */
#define NEAR_BYTES 2048

typedef struct {
    uint32_t access, size, alignment;
    const char *lines, *variable;
    uint64_t variable_size;
} Site;

/* A HipReport, taken apart. */
typedef struct {
    uint32_t kernel_number, finding, site, dynamic_shared_bytes;
    uint32_t block[3], block_width, block_height;
    uint32_t thread;
    uint64_t detail;
} Report;

/* A kernel's report, with all that is needed to put it into words. */
typedef struct {
    Report report;
    const Kernel *kernel;
    GVariant *sites;
} Finding;

static pid_t process_with_races;

static _Noreturn void end_program(int status)
{
    fflush(NULL);
    _exit(status);
}

/* This runs after the program's own handlers and destructors, which may still launch kernels. */
__attribute__((destructor)) static void fail_after_races(void)
{
    if (process_with_races == getpid())
        end_program(THREAD_STATUS);
}

static void print_title(const char *problem, const char *sanitizer)
{
    fflush(stdout);
    fprintf(stderr, "gantry: error: %s [-fsanitize=%s]\n", problem, sanitizer);
}

static Site site_of(const Finding *finding, uint32_t number)
{
    Site site = {.lines = "", .variable = ""};
    if (number && number <= g_variant_n_children(finding->sites))
        g_variant_get_child(finding->sites, number - 1, "(uuu&s&st)", &site.access, &site.size,
                            &site.alignment, &site.lines, &site.variable, &site.variable_size);
    if (site.variable_size == HIP_DYNAMIC_SIZE)
        site.variable_size = finding->report.dynamic_shared_bytes;
    return site;
}

static void print_kernel(const Finding *finding)
{
    char *(*demangle)(const char *, char *, size_t *, int *) =
        dlsym(RTLD_DEFAULT, "__cxa_demangle");
    g_autofree char *symbol = g_strdup(finding->kernel->name);
    if (g_str_has_suffix(symbol, HIP_SPILLED_SUFFIX))
        symbol[strlen(symbol) - strlen(HIP_SPILLED_SUFFIX)] = '\0';
    char *name = demangle && *symbol == '_' ? demangle(symbol, NULL, NULL, NULL) : NULL;
    const uint32_t *block = finding->report.block;
    fprintf(stderr, "  in block (%u, %u, %u) of kernel '%s'\n", block[0], block[1], block[2],
            name ?: symbol);
    free(name);
}

static void print_access(const Finding *finding, const char *prefix, Site site, uint32_t thread)
{
    static const char *const names[] = {
        [HIP_ACCESS_READ] = "read",
        [HIP_ACCESS_WRITE] = "write",
        [HIP_ACCESS_ATOMIC_READ] = "atomic read",
        [HIP_ACCESS_ATOMIC_WRITE] = "atomic write",
        [HIP_ACCESS_ATOMIC_UPDATE] = "atomic update",
        [HIP_ACCESS_BARRIER] = "barrier reached",
    };
    fprintf(stderr, "  %s%s", prefix, names[site.access % G_N_ELEMENTS(names)]);
    if (site.size)
        fprintf(stderr, " of %u byte%s", site.size, site.size == 1 ? "" : "s");
    uint32_t width = finding->report.block_width, height = finding->report.block_height;
    fprintf(stderr, " by thread (%u, %u, %u)\n%s", thread % width, thread / width % height,
            thread / width / height, site.lines);
}

static void print_offset(int64_t offset, Site site)
{
    fprintf(stderr, "  at offset %" PRId64 " of %s, which has %" PRIu64 " bytes\n", offset,
            site.variable, site.variable_size);
}

static const Allocation *find_near(const Heap *heap, const char *pointer)
{
    const Allocation *inside = heap_find(heap, pointer), *before = guards_find(heap, pointer);
    const Allocation *after = guards_find(heap, pointer + NEAR_BYTES);
    if (inside || (before && pointer < before->pointer + before->size + NEAR_BYTES))
        return inside ?: before;
    return after ?: before ?: heap_find_overlap(heap, pointer - NEAR_BYTES, (size_t)2 * NEAR_BYTES);
}

static void print_allocation(const Allocation *allocation, const char *pointer)
{
    static const char *const kinds[] = {[MEMORY_DEVICE] = "device",
                                        [MEMORY_PINNED] = "pinned",
                                        [MEMORY_MANAGED] = "managed",
                                        [MEMORY_REGISTERED] = "registered"};
    if (!allocation) {
        fprintf(stderr, "  at %p, which is in no memory that HIP has allocated or registered\n",
                (void *)pointer);
        return;
    }
    fprintf(stderr, "  at offset %td of the %zu bytes of %s memory at %p\n",
            pointer - allocation->pointer, allocation->size, kinds[allocation->kind],
            (void *)allocation->pointer);
    const History *history = allocation->history;
    if (history && allocation->is_freed && history->release.count) {
        fputs("  freed by\n", stderr);
        host_print_stack(&history->release);
    }
    if (history) {
        fputs("  allocated by\n", stderr);
        host_print_stack(&history->allocation);
    }
}

static bool lies_within(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset < limit && size <= limit - offset;
}

static void print_bad_address(const Heap *heap, const Finding *finding)
{
    Site site = site_of(finding, finding->report.site);
    uint64_t place = finding->report.detail;
    const char *pointer = (const char *)(uintptr_t)place;
    const Allocation *allocation = *site.variable ? NULL : find_near(heap, pointer);
    bool is_inside = allocation
                         ? lies_within(pointer - allocation->pointer, site.size, allocation->size)
                         : lies_within(place, site.size, site.variable_size);
    print_title(is_inside && allocation && allocation->is_freed ? "use after free"
                : is_inside && place % MAX(site.alignment, 1)   ? "misaligned access"
                                                                : "out-of-bounds access",
                "address");
    print_kernel(finding);
    print_access(finding, "", site, finding->report.thread);
    if (place % MAX(site.alignment, 1))
        fprintf(stderr, "  which must be aligned to %u bytes\n", site.alignment);
    if (*site.variable)
        print_offset((int64_t)place, site);
    else
        print_allocation(allocation, pointer);
}

static void print_thread_finding(Runtime *runtime, const Finding *finding)
{
    static const char *const titles[] = {
        [HIP_FINDING_RACE] = "data race between warps on shared memory",
        [HIP_FINDING_UNWRITTEN] = "read of shared memory that was never written",
        [HIP_FINDING_PARTIAL_BARRIER] = "barrier that only part of a warp reaches",
    };
    const Report *report = &finding->report;
    uint32_t low = (uint32_t)report->detail;
    bool is_race = report->finding == HIP_FINDING_RACE;
    Site site = site_of(finding, report->site);
    Site other = site_of(finding, is_race ? low >> HIP_TAG_SITE_SHIFT : 0);
    bool is_first = strcmp(site.lines, other.lines) < 0;
    char *key = g_strconcat(titles[report->finding], is_first ? site.lines : other.lines,
                            is_first ? other.lines : site.lines, NULL);
    GHashTable **printed = &runtime->sanitizers.printed;
    *printed = *printed ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_add(*printed, key))
        return;
    process_with_races = getpid();
    print_title(titles[report->finding], "thread");
    print_kernel(finding);
    print_access(finding, "", site, report->thread);
    if (is_race)
        print_access(finding, "with no barrier between it and the ", other,
                     low & HIP_TAG_THREAD_MASK);
    if (report->finding == HIP_FINDING_PARTIAL_BARRIER)
        fprintf(stderr, "  but not by the lanes 0x%08x of its warp\n", low);
    else
        print_offset((int64_t)(report->detail >> 32), site);
}

static uint32_t bits(uint64_t word, unsigned first, unsigned end)
{
    return (word >> first) & (((uint64_t)1 << (end - first)) - 1);
}

static Report unpack(const HipReport *packed)
{
    uint64_t threads = packed->block_z_and_thread >> 32;
    return (Report){
        .finding = bits(packed->key, 0, HIP_KEY_SITE_SHIFT),
        .site = bits(packed->key, HIP_KEY_SITE_SHIFT, HIP_KEY_KERNEL_SHIFT),
        .kernel_number = packed->seal >> HIP_SEAL_KERNEL_SHIFT << HIP_KEY_KERNEL_BITS |
                         packed->key >> HIP_KEY_KERNEL_SHIFT,
        .dynamic_shared_bytes = bits(packed->seal, 1, HIP_SEAL_KERNEL_SHIFT),
        .block = {packed->block_x_and_y, packed->block_x_and_y >> 32, packed->block_z_and_thread},
        .thread = bits(threads, 0, HIP_THREAD_BITS),
        .block_width = bits(threads, HIP_THREAD_BITS, 2 * HIP_THREAD_BITS) + 1,
        .block_height = bits(threads, 2 * HIP_THREAD_BITS, 3 * HIP_THREAD_BITS) + 1,
        .detail = packed->detail,
    };
}

/* Kernels are numbered as they are read, and their sites in the order of their code. */
static int compare_reports(const void *left, const void *right)
{
    const Report *first = left, *second = right;
    return (int)(first->kernel_number - second->kernel_number) ?: (int)(first->site - second->site);
}

void reports_collect(Runtime *runtime, bool is_idle)
{
    if (!runtime->sanitizers.checks)
        return;
    HipReport *slots = ((HipChecks *)runtime->sanitizers.checks->mapped)->reports;
    Report reports[HIP_REPORT_SLOTS];
    size_t count = 0;
    for (HipReport *slot = slots; slot < slots + HIP_REPORT_SLOTS; slot++) {
        if (g_atomic_int_get(&slot->seal)) {
            reports[count++] = unpack(slot);
            slot->seal = 0;
        }
        if (is_idle)
            slot->key = 0;
    }
    qsort(reports, count, sizeof *reports, compare_reports);
    bool has_bad_address = false;
    for (size_t i = 0; i < count; i++) {
        const Kernel *kernel = module_numbered_kernel(runtime, reports[i].kernel_number);
        if (!kernel)
            continue;
        g_autoptr(GVariant) sites = module_read_variable(kernel->module, HIP_SITES_VARIABLE,
                                                         G_VARIANT_TYPE("a" HIP_SITE_TYPE));
        Finding finding = {reports[i], kernel, sites};
        has_bad_address |= reports[i].finding == HIP_FINDING_BAD_ADDRESS;
        if (reports[i].finding == HIP_FINDING_BAD_ADDRESS)
            print_bad_address(&runtime->heap, &finding);
        else
            print_thread_finding(runtime, &finding);
    }
    if (has_bad_address)
        end_program(ADDRESS_STATUS);
}

static void print_caller(void)
{
    Stack stack = stack_here();
    host_print_stack(&stack);
}

void reports_bad_transfer(const Heap *heap, const char *pointer, size_t size, bool is_write)
{
    if (!heap->guarded)
        return;
    const Allocation *allocation = find_near(heap, pointer);
    print_title(allocation && allocation->is_freed ? "use after free" : "out-of-bounds access",
                "address");
    fprintf(stderr, "  %s of %zu bytes by a copy or fill\n", is_write ? "write" : "read", size);
    print_caller();
    print_allocation(allocation, pointer);
    end_program(ADDRESS_STATUS);
}

void reports_bad_symbol_copy(const Heap *heap, size_t offset, size_t size, size_t symbol_size)
{
    if (!heap->guarded)
        return;
    print_title("out-of-bounds access", "address");
    fprintf(stderr, "  copy of %zu bytes\n", size);
    print_caller();
    print_offset((int64_t)offset,
                 (Site){.variable = "a device variable", .variable_size = symbol_size});
    end_program(ADDRESS_STATUS);
}

void reports_double_free(const Heap *heap, const void *pointer)
{
    const Allocation *allocation = guards_find(heap, pointer);
    if (!allocation || !allocation->is_freed || allocation->pointer != pointer)
        return;
    print_title("double free", "address");
    print_caller();
    print_allocation(allocation, pointer);
    end_program(ADDRESS_STATUS);
}
