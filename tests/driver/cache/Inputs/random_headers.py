"""Compares Gantry with stock clang on generated headers and sources.

usage: random_headers.py FIRST_SEED COUNT

Each seed gives a few headers, and a source that is built several times with other code after the
same includes. The first build has a cold cache, and the later ones may use a preamble. The exit
status, the diagnostics and the output must be clang's every time. A seed that differs is left in
its folder.
"""
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

PRELUDE = """#pragma once
#define D __attribute__((device))
#define HD __attribute__((host, device))
#define K __attribute__((global))
#define PRAGMA(text) _Pragma(#text)
struct dim3 { unsigned x, y, z; dim3(unsigned x = 1) : x(x), y(1), z(1) {} };
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int take(const void *);
inline int host_only() { return 3; }
D inline int device_only() { return 4; }
"""

# Each piece is a header's text, then things that a source may do with it. "@" becomes a number
# that is the piece's own, and a line that starts with "%" is a pragma in one of three spellings.
# A use that starts with "=" is an int expression, which goes into a function of some kind.
ORDINARY = [
    ("HD inline int f@(int x) { return x * @; }", "=f@(2)"),
    ("HD static inline int f@(int x) { return x + @; }", "=f@(3)"),
    ("constexpr int f@(int x) { return x > 1 ? x * f@(x - 1) : @; }", "=f@(3)", "int v@ = f@(2);"),
    ("template <class T> HD T f@(T x) { return x + @; }", "=f@(1)", "=f@('a')",
     "template <> HD long f@(long) { return 1; }"),
    ("template <class T> static HD T f@(T x) { return x - @; }", "=f@(1)", "=f@('a')"),
    ("template <class T> struct S@ { HD T get() { return @; } static int count; };\n"
     "template <class T> int S@<T>::count = @;", "=S@<int>().get()", "int v@ = S@<char>::count;"),
    ("struct S@ { int x = @; HD int get() const { return x; } };", "=S@().get()"),
    ("struct S@ { HD virtual int get() { return @; } };", "=S@().get()", "S@ v@;"),
    ("namespace n@ { HD inline int f() { return [](int x) { return x + @; }(1); } }", "=n@::f()"),
    ("template <class F> K void k@(F f) { f(); }",
     "void r@() { k@<<<1, 1>>>([] D () { return @; }); }"),
    ("template <class T> K void k@(T *p) { *p = @; }\n"
     "inline void launch@() { k@<<<1, 1>>>((int *)0); }", "void r@() { launch@(); }",
     "void s@() { k@<<<1, 1>>>((char *)0); }"),
    ("K void k@(int *p) { *p = @; }", "void r@() { k@<<<1, 1>>>(0); }"),
    ("D int d@ = @;", "=d@", "int r@() { return take(&d@); }"),
    ("static const D int d@[] = {1, @};", "=d@[1]", "int r@() { return take(d@); }"),
    ("enum E@ { first@ = __COUNTER__ };", "=first@ + __COUNTER__"),
    ("#define M@(x) ((x) + @)", "=M@(1)", "#undef M@", "#define M@(x) x"),
    ("#define J@(a, b) a##b\nconstexpr int J@(c, @) = 1;", "char v@ = J@(3, 00);"),
    ("", "char v@ = LARGE;"),
    ("[[deprecated]] HD inline int f@() { return @; }", "=f@()"),
    ("[[nodiscard]] HD inline int f@() { return @; }", "HD void r@() { f@(); }"),
    ("template <class T> HD int f@() { T small = 300; int unused; return small; }", "=f@<char>()"),
    ("int next@(); inline int v@ = next@();", "int w@ = v@;"),
    ("int next@(); namespace n@ { int a = next@(); } int b@ = next@();", "int c@ = next@();"),
    ("namespace { namespace in { struct S@ { S@() { take(this); } } s@; } int t@ = take(0); }",
     "in::S@ v@;"),
    ("struct S@ { static inline int first = take(0); };\nextern \"C\" { int c@ = take(&c@); }",
     "int v@ = S@::first;"),
    ("namespace n@ { HD inline int g(); HD int f() { return g(); } D int d = @;\n"
     "HD inline int g() { return @; } }", "=n@::f()", "=n@::g()"),
    ("namespace n@ { template <class T> struct S { HD T get() { return @; } static T v; };\n"
     "template <class T> T S<T>::v = take(0); template struct S<int>; }",
     "=n@::S<int>().get()", "long v@ = n@::S<long>::v;"),
    ("inline int f@() { static int n = take(0); return n; }", "int r@() { return f@(); }"),
    ("% pack(push, 1)\nstruct S@ { char c; int i; };\n% pack(pop)", "=sizeof(S@)"),
    ("% clang diagnostic push\n% clang diagnostic ignored \"-Wunused-variable\"\n"
     "HD inline int f@() { int unused; return 1; }\n% clang diagnostic pop", "=f@()"),
    ("% clang force_cuda_host_device begin\ninline int f@() { return @; }\n"
     "% clang force_cuda_host_device end", "=f@()"),
    ("% clang attribute push(__attribute__((noinline)), apply_to = function)\n"
     "HD inline int f@() { return @; }\n% clang attribute pop", "=f@()"),
    ("inline const char *w@(const char *s = __builtin_FILE()) { return s; }\n"
     "inline const char *f@() { return w@(); }", "const char *v@ = f@();",
     "const char *u@ = w@();"),
    ("template <class T> const char *p@(T) { return __PRETTY_FUNCTION__; }\n"
     "inline const char *f@() { return p@([] {}); }", "const char *v@ = f@();"),
    ("inline const char *f@() { return __FILE__; }", "const char *v@ = f@(), *u@ = __FILE__;"),
]
ARITHMETIC = "HD float r@(float a, float b, float c) { return a * b + c / a; }"
DEFINITIONS = "int v@ = 1, z@; D int d@ = 2; HD int r@() { return 1; }"
RISKY = [
    ("static __attribute__((constant)) float c@;\ninline int set@() { return take(&c@); }",
     "=c@", "int r@() { return set@(); }"),
    ("inline D int d@;\ninline int get@() { return take(&d@); }", "=d@",
     "int r@() { return get@(); }", "int s@() { return take(&d@); }"),
    ("template <class T> D T d@;\ninline int get@() { return take(&d@<int>); }", "=d@<int>",
     "int r@() { return get@(); }"),
    ("extern D int d@;\ninline int get@() { return take(&d@); }", "int r@() { return get@(); }"),
    ("HD inline int f@() { return host_only(); }", "=f@()"),
    ("HD static inline int f@() { return device_only(); }", "=f@()"),
    ("D inline int f@(int x) { if (x) throw x; return 0; }", "=f@(1)"),
    ("HD inline int f@() { try { return 1; } catch (...) { return 2; } }", "=f@()"),
    ("HD inline int f@(int n) { int a[n]; a[0] = 1; return a[0]; }", "=f@(2)"),
    ("HD inline int f@() { __attribute__((shared)) int s; return s; }", "=f@()"),
    ("int h@; HD inline int f@() { return h@; }", "=f@()"),
    ("HD inline int f@() { if (0) return host_only(); return 1; }", "=f@()"),
    ("HD inline int f@(int x) { return x; }\nHD inline int f@(char) { return host_only(); }",
     "=f@(1)", "=f@('a')"),
    ("struct S@ { HD int get() { return host_only(); } HD int fine() { return 1; } };",
     "=S@().get()", "=S@().fine()"),
    ("template <class T> static HD int f@(T) { return host_only(); }", "=f@(1)", "=f@('a')"),
    ("template <class T> static HD auto f@(T) { return host_only(); }\n"
     "inline int g@() { return f@(1); }", "=f@(1)", "=f@('a')", "int r@() { return g@(); }"),
    ("struct S@ { HD ~S@() { device_only(); } int x; };", "=S@().x"),
    ("struct S@ {}; HD inline int operator+(S@, S@) { return host_only(); }", "=S@() + S@()"),
    ("template <class T> HD int f@(T) { return 1; }\n"
     "template <> HD inline int f@(char) { return host_only(); }", "=f@(1)", "=f@('a')"),
    ("template <class T> HD auto f@(T x) { return host_only() + x; }\n"
     "inline int g@() { return f@(1); }", "=f@(1)", "int r@() { return g@(); }"),
    ("HD inline int f@() { return [] { return host_only(); }(); }", "=f@()"),
    ("constexpr int f@(int x) { return x ? x : throw 1; }", "=f@(1)",
     "D int r@() { constexpr int n = f@(1); return n; }"),
    ("HD inline int f@() { return host_only(); }", "=(0 ? f@() : 1)"),
    ("namespace n@ { struct T {}; template <class U> int hook(U) { return 1; }\n"
     "template <class U> int call(U u) { return hook(u); } inline int go() { return call(T{}); } }",
     "namespace n@ { int hook(T) { return 2; } }", "int r@() { return n@::go(); }"),
    ("struct L@; template <class T> int size@() { return sizeof(T); }\n"
     "inline int f@() { return size@<L@>(); }", "struct L@ { int w[3]; };",
     "int r@() { return f@(); }"),
    ("static auto l@ = [](int x) { return x + @; };", "int r@() { return l@(1); }",
     "static auto m@ = [](int x) { return x - 1; }; int s@() { return m@(1); }"),
    ("extern int late@; namespace n@ { int *early = &late@, a = take(0); } int late@ = take(0);",
     "int c@ = n@::a;"),
    ("class C@ { int unused; public: C@(); };", "C@::C@() {}"),
    ("class C@ { int unused; public: C@() {} };", "C@ v@;"),
    ("static int f@() { return 1; }", "int r@() { return f@(); }", "static int v@;"),
    ("inline int f@();", "int r@() { return f@(); }", "inline int f@() { return 1; }"),
    ("#warning piece @", "int v@;"),
    ("inline int f@() { char c = 300; return c; }", "char v@ = 400;", "int r@() { return f@(); }"),
    ("[[deprecated]] int old@(); inline int f@() { return old@(); }",
     "int r@() { return old@(); }"),
    ("#define P@ 1\n% push_macro(\"P@\")\n#undef P@\n#define P@ 2", "% pop_macro(\"P@\")", "=P@"),
    ("% push_macro(\"P@\")", "#define P@ 1\n% pop_macro(\"P@\")\n#ifdef P@\nint v@;\n#endif"),
    ("#define P@ 1\n% push_macro(\"P@\")\n% pop_macro(\"P@\")", "#define P@ 2"),
    ("#define P@ 1\n% clang deprecated(P@)", "=P@"),
    ("#define P@ 1\n% clang final(P@)", "#undef P@"),
    ("% GCC poison p@", "int p@;"),
    ("% GCC visibility push(hidden)", DEFINITIONS, "% GCC visibility pop"),
    ("% clang diagnostic push\n% clang diagnostic ignored \"-Wunused-variable\"",
     "% clang diagnostic pop", "void r@() { int unused; }"),
    ("% clang diagnostic ignored \"-Wunused-variable\"", "void r@() { int unused; }"),
    ("% clang diagnostic error \"-Wshadow\"", "int s@; void r@() { int s@ = 1; (void)s@; }"),
    ("% pack(2)", "struct S@ { char c; long l; }; int v@ = sizeof(S@);"),
    ("% pack(push, 1)", "% pack(pop)", "struct S@ { char c; long l; }; int v@ = sizeof(S@);"),
    ("% ms_struct on", "struct S@ { char c : 1; int i : 2; }; int v@ = sizeof(S@);"),
    ("% clang fp eval_method(double)", ARITHMETIC),
    ("% clang fp contract(off)", ARITHMETIC),
    ("% clang fp reassociate(on)", ARITHMETIC),
    ("% STDC FP_CONTRACT OFF", ARITHMETIC),
    ("% float_control(precise, off, push)", ARITHMETIC, "% float_control(pop)"),
    ("% clang optimize off", DEFINITIONS, "% clang optimize on"),
    ("% clang section data = \".data@\" text = \".text@\"", DEFINITIONS),
    ("% clang force_cuda_host_device begin", "int r@() { return 1; }"),
    ("% redefine_extname old@ new@", "extern \"C\" int old@(); int r@() { return old@(); }"),
    ("% weak w@", "extern \"C\" int w@() { return 1; }"),
    ("% weak a@ = w@", "extern \"C\" int w@() { return 1; }"),
    ("__attribute__((section(\"s@\"))) int a@ = 1;",
     "__attribute__((section(\"s@\"))) extern const int b@ = 2;"),
    ("__attribute__((annotate(\"a\"))) inline int f@() { return 1; }", "int r@() { return f@(); }"),
    ("extern const int t@ __attribute__((type_tag_for_datatype(k, int)));\n"
     "static const int u@ __attribute__((type_tag_for_datatype(k, int))) = 42;\n"
     "void send@(void *, int) __attribute__((pointer_with_type_tag(k, 1, 2)));",
     "void r@(char *p) { send@(p, 42); }"),
    ("#define B@ __BASE_FILE__\ninline const char *f@() { return B@; }", "const char *v@ = f@();"),
    ("#line 70 \"made@.y\"\ninline const char *f@() { return __builtin_FILE(); }",
     "const char *v@ = f@();"),
]
PLACES = [
    "int use#() { return $; }", "D int use#() { return $; }", "HD int use#() { return $; }",
    "K void use#(int *p) { *p = $; }", "HD inline int use#() { return $; }",
    "template <class T> D int with#() { return $; }\nD int use#() { return with#<int>(); }",
]
OPENINGS = [
    "", "", "/* A licence. */\n\n", "// A comment\n#define LEVEL 2\n", "/* see src/*.hip */\n",
    "#define AT __LINE__\n\n#if AT == 3\n#define LEVEL 3\n#endif\n",
    "#define NAME \"prelude.h\"\n#if __has_include(NAME)\n#define LEVEL 4\n#endif\n",
]
OWN_HEADERS = [
    "{}", "#pragma once\n\n{}int own();\n",
    "// Mine.\n#ifndef OWN{turn}\n#define OWN{turn}\n{}#endif\n",
]
OPTIONS = ["-O2", "-Wall", "-Wextra", "-Werror", "-w", "-fgpu-rdc", "-std=c++20", "-ffast-math",
           "-fvisibility=hidden", "-Wunused-macros", "-gline-tables-only", "-MD", "-pedantic"]


def spell(rng, text, number):
    lines = []
    for line in text.replace("@", str(number)).split("\n"):
        if line.startswith("% "):
            quoted = line[2:].replace('"', '\\"')
            line = rng.choice([f"#pragma {line[2:]}", f'_Pragma("{quoted}")',
                               f"PRAGMA({line[2:]})"])
        lines.append(line)
    return "\n".join(lines) + "\n"


def write_headers(rng, folder):
    """Gives the source's first lines, its includes, their options, and the possible uses."""
    pieces = rng.choices(ORDINARY, k=rng.randint(2, 8)) + rng.choices(RISKY, k=rng.randint(0, 2))
    rng.shuffle(pieces)
    count = rng.randint(1, 3)
    texts = ['#pragma once\n#include "prelude.h"\n'] * count
    uses = []
    for number, (text, *own_uses) in enumerate(pieces, 10):
        texts[rng.randrange(count)] += spell(rng, text, number)
        uses += [(use, number) for use in own_uses]
    place = rng.choice([".", "include", "system", "absolute", "forced"])
    home = folder if place == "." else folder / "include"
    home.mkdir(exist_ok=True)
    (home / "prelude.h").write_text(PRELUDE)
    for index, text in enumerate(texts):
        (home / f"h{index}.h").write_text(text)
    options = {".": [], "include": ["-Iinclude"], "system": ["-isystem", "include"],
               "absolute": [f"-I{home}"], "forced": ["-Iinclude", "-include", "h0.h"]}[place]
    form = '#include "h{}.h"\n' if place == "." or rng.random() < 0.3 else "#include <h{}.h>\n"
    includes = "".join(map(form.format, range(count)))
    return rng.choice(OPENINGS), includes, options, uses


def write_start(rng, folder, opening, includes, turn):
    """With `turn` set, the includes are in a header that is new in each turn, and get hoisted."""
    if turn is None:
        return opening + includes
    (folder / f"own{turn}.h").write_text(rng.choice(OWN_HEADERS).format(includes, turn=turn))
    return opening + f'#include "own{turn}.h"\n'


def write_body(rng, uses, turn):
    text = f"int turn = {turn};\n#ifdef LEVEL\nint level = LEVEL;\n#endif\n"
    for index, (use, number) in enumerate(uses):
        if rng.random() < 0.4:
            if use.startswith("="):
                use = rng.choice(PLACES).replace("#", str(index)).replace("$", use[1:])
            text += spell(rng, use, number)
    return text


def build(folder, command):
    for name in ("out", "out.d"):
        (folder / name).unlink(missing_ok=True)
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120,
                          env={**os.environ, "GANTRY_CACHE_DIR": str(folder / "cache")})
    output = (folder / "out").read_bytes() if done.returncode == 0 else None
    # A back end that starts from IR keeps the names of its own blocks.
    if output and output.startswith(b"BC"):
        output = subprocess.check_output(["opt", "-S", "--discard-value-names"], input=output)
    # Clang also lists there the symbols that only discarded code referred to.
    if output and b".llvm_addrsig" in output:
        output = subprocess.check_output(["llvm-objcopy", "-R", ".llvm_addrsig", "-"], input=output)
    return {"status": done.returncode, "diagnostics": done.stderr, "output": output}


def try_seed(seed):
    """Gives how many builds kept what a preamble gave, or None after a difference."""
    rng = random.Random(seed)
    folder = Path(f"seed-{seed}").resolve()
    folder.mkdir()
    opening, includes, options, uses = write_headers(rng, folder)
    has_own_header = rng.random() < 0.4
    options += [option for option in OPTIONS if rng.random() < 0.15]
    options += rng.choice([["--offload-host-only"],
                           ["--offload-device-only", "--no-gpu-bundle-output"]])
    options += rng.choice([["-S", "-emit-llvm"], ["-S"], ["-c"], ["-c"]])
    options += ["--offload-arch=gfx90a", "-mcode-object-version=5", "-nogpuinc", "-nogpulib",
                "-cuid=same", "-DLARGE=300", "-Qunused-arguments", "main.hip", "-o", "out",
                # Before version 20, clang's driver keeps the ID from a host-only compile.
                "-Xclang", "-cuid=same"]
    kept = 0
    for turn in range(5):
        start = write_start(rng, folder, opening, includes, turn if has_own_header else None)
        (folder / "main.hip").write_text(start + write_body(rng, uses, turn))
        # The cache does not trust a file that changed within the clock's last tick.
        time.sleep(0.01)
        want = build(folder, ["clang++"] + options)
        got = build(folder, ["gantry-clang++", "--trace=trace.json"] + options)
        for part in want:
            if want[part] != got[part]:
                print(f"seed {seed}, turn {turn}: the {part} differs: {' '.join(options)}")
                for name, result in (("want", want), ("got", got)):
                    (folder / name).write_bytes(result["diagnostics"] + (result["output"] or b""))
                return None
        trace = (folder / "trace.json").read_text()
        kept += "a preamble" in trace and "parsed again" not in trace
    shutil.rmtree(folder)
    return kept


def main():
    first, count = map(int, sys.argv[1:])
    results = [try_seed(seed) for seed in range(first, first + count)]
    kept = sum(filter(None, results))
    print(f"{count} seeds, {results.count(None)} differ; {kept} builds relied on a preamble")
    sys.exit(None in results or not kept)


main()
