/* For kernels that opencl-run runs with no reference. `data` is the kernel's first argument. */
#define EXPECT(condition)                                                                          \
    ((condition)                                                                                   \
         ? atomic_inc((global uint *)data)                                                         \
         : (printf("line %d is wrong\n", __LINE__), atomic_inc((global uint *)(data + 1))))

/* The value, hidden from the optimiser. */
#define OPAQUE(type, value) (*(volatile type[]){value})
