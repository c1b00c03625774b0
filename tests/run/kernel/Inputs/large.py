"""large.py KIND SIZE: LLVM IR that is very long or very deep in one way."""
import sys

kind, size = sys.argv[1], int(sys.argv[2])
print('target triple = "spirv64"')
if kind == "blocks":
    print("define i32 @f(i32 %v0) {\nb0:")
    for i in range(size):
        print(f"br label %b{i + 1}\nb{i + 1}:\n%v{i + 1} = phi i32 [%v{i}, %b{i}]")
    print(f"ret i32 %v{size}\n}}")
elif kind == "type":
    print("%t0 = type {i8}", *(f"%t{i + 1} = type {{%t{i}}}" for i in range(size)), sep="\n")
    print(f"@g = addrspace(1) global %t{size} zeroinitializer")
elif kind == "constant":
    print("@g = addrspace(1) global i8 0\n@h = addrspace(1) global i64", end=" ")
    print("sub (i64 1, i64 " * size + "ptrtoint (ptr addrspace(1) @g to i64)" + ")" * size)
elif kind == "table":
    elements = ", ".join(f"i32 {i % 999}" for i in range(size))
    print(f"@table = addrspace(2) constant [{size} x i32] [{elements}]")
    print(f"""define spir_kernel void @test(ptr addrspace(1) %data) {{
%place = getelementptr i32, ptr addrspace(2) @table, i64 {size - 1}
%last = load volatile i32, ptr addrspace(2) %place
store i32 %last, ptr addrspace(1) %data
ret void\n}}""")
