cmake_minimum_required(VERSION 3.21)
project(p HIP)

# Leaving HIP's own headers out keeps the test quick.
add_compile_options(-nogpuinc)
add_library(kernels STATIC kernels.hip)
target_precompile_headers(kernels PRIVATE common.h)
add_executable(program main.hip)
target_link_libraries(program kernels)
