FLAGS = --offload-arch=gfx90a,gfx1030 -nogpuinc

program: main.o kernels.o
	$(HIPCC) $^ -o $@
%.o: %.hip
	$(HIPCC) $(FLAGS) -MMD -MP -c $< -o $@
-include *.d
