#define KERNEL before
