project('p', 'cpp')

# Meson has no HIP language, and knows C++ by the file's name.
sources = []
foreach name : ['main', 'kernels']
  sources += import('fs').copyfile(name + '.hip', name + '.cpp')
endforeach
executable(
  'program',
  sources,
  cpp_args: ['-xhip', '--offload-arch=gfx90a,gfx1030', '-nogpuinc'],
  link_args: '--hip-link',
)
