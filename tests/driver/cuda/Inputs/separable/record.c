/* The link puts these in place of the runtime's functions, so that a program with no GPU can show
 * which kernels and variables it registers. */
#include <stdio.h>

void __wrap___cudaRegisterFunction(void **module, const char *stub, const char *name)
{
    printf("kernel %s%s\n", name, module && stub ? "" : " has no module");
}

void __wrap___cudaRegisterVar(void **module, const char *shadow, const char *name)
{
    printf("variable %s%s\n", name, module && shadow ? "" : " has no module");
}
