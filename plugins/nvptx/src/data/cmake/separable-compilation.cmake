# Makes CUDA_SEPARABLE_COMPILATION work when the CUDA compiler is gantry-clang++. Name this file in
# CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA. With gantry-nvcc it is not needed, and does nothing.
if(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
  # CMake runs nvlink on the objects, which since clang 20 are by default in a form that it cannot read.
  set(_CMAKE_CUDA_RDC_FLAG "-fgpu-rdc --no-offload-new-driver")
  # CMake then runs fatbinary itself, with an option that CUDA 13 has removed.
  if(NOT CMAKE_CUDA_FATBINARY MATCHES "fatbinary\\.sh")
    set(CMAKE_CUDA_FATBINARY "sh '${CMAKE_CURRENT_LIST_DIR}/fatbinary.sh' '${CMAKE_CUDA_FATBINARY}'")
  endif()
endif()
