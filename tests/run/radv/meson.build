if parts['vulkan-runtime']
  executable(
    'compile-kernels',
    'compile.c',
    objects: runtime_library.extract_all_objects(recursive: false),
    dependencies: [runtime_dependency, jansson],
  )
endif
