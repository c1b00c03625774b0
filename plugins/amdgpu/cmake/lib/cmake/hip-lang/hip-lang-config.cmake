# CMake's HIP language needs a package of this name, under the root that the compiler reports. This
# one serves where ROCm's own is missing or elsewhere, as on Debian. It names no header and no
# library, since the driver finds them: CMake learns both from the driver's -v.
foreach(part amdhip64 host device)
  if(NOT TARGET hip-lang::${part})
    add_library(hip-lang::${part} INTERFACE IMPORTED)
  endif()
endforeach()
set_target_properties(hip-lang::device PROPERTIES
  INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:HIP>:--hip-link>")
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
