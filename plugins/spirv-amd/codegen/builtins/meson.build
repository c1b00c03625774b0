codegen_sources += files('atomics.c', 'rule.c')
