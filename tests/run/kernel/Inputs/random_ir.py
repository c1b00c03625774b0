"""random_ir.py SEED COUNT host|device: LLVM IR that does COUNT random operations, on integers of
any width and vectors of any length, for opencl-run to compare. No result is poison or a NaN's bits.
Each has its own words of the output, named in a comment."""
import random
import sys
from typing import Callable, NamedTuple

INPUT_WORDS = 256
WORDS_PER_ITEM = 4096
WIDTHS = [1, 2, 5, 8, 12, 16, 24, 31, 32, 33, 48, 63, 64, 65, 96, 128, 129, 192, 320]
FLOATS = {"float": 32, "double": 64}


class Type(NamedTuple):
    scalar: str
    lanes: int  # 0 for a scalar.

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.scalar}>" if self.lanes else self.scalar

    @property
    def width(self) -> int:
        return FLOATS.get(self.scalar) or int(self.scalar[1:])

    @property
    def bits(self) -> int:
        return self.width * max(self.lanes, 1)

    def of(self, scalar: str) -> "Type":
        return Type(scalar, self.lanes)

    def constant(self, value: object) -> str:
        return f"splat ({self.scalar} {value})" if self.lanes else str(value)


class Value(NamedTuple):
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class Program:
    def __init__(self, seed: int, pointer: str) -> None:
        self.random = random.Random(seed)
        self.pointer = pointer
        self.lines: list[str] = []
        self.next_word = INPUT_WORDS

    def emit(self, type_: Type, text: str) -> Value:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return Value(type_, f"%v{len(self.lines) - 1}")

    def call(self, type_: Type, name: str, *arguments: object) -> Value:
        return self.emit(type_, f"call {type_} @llvm.{name}({', '.join(map(str, arguments))})")

    def cast(self, op: str, value: Value, type_: Type) -> Value:
        return value if value.type == type_ else self.emit(type_, f"{op} {value} to {type_}")

    def bitcast(self, value: Value, type_: Type) -> Value:
        if self.pointer != "ptr":
            return self.cast("bitcast", value, type_)
        # LLVM's x86 back end gets some bitcasts of odd vectors wrong, so the host shifts.
        whole = Type(f"i{type_.bits}", 0)
        bits = Value(whole, "0") if value.type.lanes else value
        for i in range(value.type.lanes):
            lane = self.emit(Type(value.type.scalar, 0), f"extractelement {value}, i32 {i}")
            lane = self.emit(whole, f"shl {self.resize(lane, whole)}, {i * value.type.width}")
            bits = self.emit(whole, f"or {bits}, {lane.name}")
        result = Value(type_, "poison") if type_.lanes else bits
        for i in range(type_.lanes):
            lane = self.emit(whole, f"lshr {bits}, {i * type_.width}")
            lane = self.resize(lane, Type(type_.scalar, 0))
            result = self.emit(type_, f"insertelement {result}, {lane}, i32 {i}")
        return result

    def resize(self, value: Value, type_: Type, extension: str = "zext") -> Value:
        return self.cast(extension if type_.width > value.type.width else "trunc", value, type_)

    def address(self, offset: int) -> str:
        address = f"getelementptr i8, {self.pointer} %row, i64 {offset}"
        return f"{self.emit(Type(self.pointer, 0), address)}, align 1"

    def shape(self, scalar: str) -> Type:
        lanes = self.random.choice([0] * 9 + [1, 2, 3, 4, 5, 8])
        return Type(scalar, lanes if Type(scalar, lanes).bits <= 512 else 0)

    def integer_type(self) -> Type:
        return self.shape(f"i{self.random.choice(WIDTHS)}")

    def float_type(self) -> Type:
        return self.shape(self.random.choice(list(FLOATS)))

    def input(self, type_: Type) -> Value:
        if type_.scalar not in FLOATS and self.random.random() < 0.15:
            return Value(type_, type_.constant(self.random.getrandbits(type_.width)))
        whole = Type(f"i{(type_.bits + 7) // 8 * 8}", 0)
        address = self.address(8 * self.random.randrange(INPUT_WORDS - 64))
        if type_.width % 8 == 0:
            return self.emit(type_, f"load {type_}, {address}")
        bits = self.resize(self.emit(whole, f"load {whole}, {address}"), Type(f"i{type_.bits}", 0))
        return self.bitcast(bits, type_)

    def number(self, type_: Type) -> Value:
        """A float with no signalling NaN, and often of a size that integers have."""
        if self.random.random() < 0.5:
            small = self.cast("sitofp", self.input(type_.of("i16")), type_)
            return self.emit(type_, f"fmul {small}, {type_.constant(0.25)}")
        value = self.input(type_)
        return self.unless_nan(value, type_.constant("0x7FF8000000000000"))

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        return self.emit(yes.type, f"select {condition}, {yes}, {no}")

    def unless_nan(self, value: Value, other: str) -> Value:
        is_nan = self.emit(value.type.of("i1"), f"fcmp uno {value}, {value.name}")
        return self.select(is_nan, Value(value.type, other), value)

    def output(self, value: Value) -> None:
        if value.type.scalar in FLOATS:
            value = self.unless_nan(value, value.type.constant(7.0))
        if value.type.width % 8:
            bits = self.bitcast(value, Type(f"i{value.type.bits}", 0))
            value = self.resize(bits, Type(f"i{(bits.type.bits + 7) // 8 * 8}", 0))
        address = self.address(8 * self.next_word)
        self.lines.append(f"store {value}, {address} ; word {self.next_word}")
        self.next_word += (value.type.bits + 63) // 64

    def below(self, type_: Type, limit: int) -> Value:
        if limit == 1:
            return Value(type_, "zeroinitializer")
        narrow = self.input(type_.of("i16"))
        narrow = self.emit(narrow.type, f"urem {narrow}, {narrow.type.constant(limit)}")
        return self.resize(narrow, type_)

    def members(self, pair: Value, *types: Type) -> None:
        for index, type_ in enumerate(types):
            self.output(self.emit(type_, f"extractvalue {pair}, {index}"))


def arithmetic(p: Program) -> None:
    t = p.integer_type()
    op = p.random.choice("add sub mul and or xor shl lshr ashr udiv urem sdiv srem".split())
    left, right = p.input(t), p.input(t)
    if "sh" in op:
        right = p.below(t, t.width)
    elif op[1:] in ("div", "rem"):
        # The host has no division past 128 bits.
        if not 3 <= t.width <= 128:
            return
        right = p.emit(t, f"ashr {right}, {t.constant(p.random.randrange(t.width))}")
        above = p.emit(t, f"add {right}, {t.constant(1)}")
        near_zero = p.emit(t.of("i1"), f"icmp ult {above}, {t.constant(2)}")
        right = p.select(near_zero, Value(t, t.constant(3)), right)
    p.output(p.emit(t, f"{op} {left}, {right.name}"))


def comparison(p: Program) -> None:
    t = p.integer_type()
    left = p.input(t)
    difference = p.emit(t, f"lshr {p.input(t)}, {p.below(t, t.width).name}")
    right = p.emit(t, f"xor {left}, {difference.name}")
    predicate = p.random.choice("eq ne ugt uge ult ule sgt sge slt sle".split())
    condition = p.emit(t.of("i1"), f"icmp {predicate} {left}, {right.name}")
    p.output(condition)
    p.output(p.select(p.random.choice([condition, p.input(Type("i1", 0))]), left, p.input(t)))


def conversion(p: Program) -> None:
    t = p.integer_type()
    sign = p.random.choice("us")
    real = t.of(p.random.choice(list(FLOATS)))
    other = t.of(f"i{p.random.choice(WIDTHS)}")
    p.output(p.resize(p.input(t), other, "sext" if sign == "s" else "zext"))
    # The host's library stops at 128 bits.
    if t.width <= 128:
        shifted = p.emit(t, f"ashr {p.input(t)}, {p.below(t, t.width).name}")
        p.output(p.cast(f"{sign}itofp", shifted, real))
        p.output(p.call(t, f"fpto{sign}i.sat", p.number(real)))


def integer_intrinsic(p: Program) -> None:
    t = p.integer_type()
    name = p.random.choice(
        "abs ctlz cttz ctpop bswap bitreverse fshl fshr smin smax umin umax scmp ucmp uadd.sat"
        " sadd.sat usub.sat ssub.sat ushl.sat sshl.sat uadd sadd usub ssub umul smul".split())
    x = p.emit(t, f"ashr {p.input(t)}, {p.below(t, t.width).name}")
    if name in ("abs", "ctlz", "cttz"):
        p.output(p.call(t, name, x, "i1 false"))
    elif name in ("ctpop", "bswap", "bitreverse"):
        p.output(p.call(t, "bitreverse" if name == "bswap" and t.width % 16 else name, x))
    elif name.startswith("fsh"):
        if t.width > 128:  # The host would need a division.
            return
        p.output(p.call(t, name, x, p.input(t), p.below(t, min(3 * t.width, 2**t.width))))
    elif name.endswith("cmp"):
        p.output(p.call(t.of("i8"), name, x, p.input(t)))
    elif name[1:] in ("add", "sub", "mul"):
        pair = Type(f"{{{t}, {t.of('i1')}}}", 0)
        p.members(p.call(pair, f"{name}.with.overflow", x, p.input(t)), t, t.of("i1"))
    else:
        p.output(p.call(t, name, x, p.below(t, t.width) if "shl" in name else p.input(t)))


def float_operation(p: Program) -> None:
    t = p.float_type()
    name = p.random.choice(
        "fadd fmul fdiv fcmp fabs floor ceil trunc rint round sqrt copysign minimum maximum"
        " minimumnum maximumnum is.fpclass frexp modf".split())
    x, y = p.number(t), p.number(t)
    if name in ("fadd", "fmul", "fdiv"):
        p.output(p.emit(t, f"{name} {x}, {y.name}"))
    elif name == "fcmp":
        predicate = p.random.choice(
            "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split())
        p.output(p.emit(t.of("i1"), f"fcmp {predicate} {x}, {y.name}"))
    elif name == "is.fpclass":
        p.output(p.call(t.of("i1"), name, p.input(t), f"i32 {p.random.randrange(1024)}"))
    elif name in ("frexp", "modf"):
        t = Type(t.scalar, 0)
        second = t.of("i32") if name == "frexp" else t
        p.members(p.call(Type(f"{{{t}, {second}}}", 0), name, p.number(t)), t, second)
    else:
        p.output(p.call(t, name, *([x, y] if name == "copysign" or name[0] == "m" else [x])))


def lanes(p: Program) -> None:
    t = Type(f"i{p.random.choice(WIDTHS[:-4])}", p.random.choice([1, 2, 3, 4, 6, 8, 16, 20]))
    scalar, index = Type(t.scalar, 0), p.below(Type(p.random.choice(["i7", "i32"]), 0), t.lanes)
    vector = p.emit(t, f"insertelement {p.input(t)}, {p.input(scalar)}, {index}")
    p.output(p.emit(scalar, f"extractelement {vector}, {p.below(index.type, t.lanes)}"))
    length = p.random.choice([1, 2, 3, 4, 7, 8])
    mask = ", ".join(f"i32 {p.random.randrange(2 * t.lanes)}" for _ in range(length))
    shuffle = f"shufflevector {vector}, {p.input(t)}, <{length} x i32> <{mask}>"
    p.output(p.emit(Type(t.scalar, length), shuffle))
    reduction = p.random.choice("add mul xor smin umax".split())
    p.output(p.call(scalar, f"vector.reduce.{reduction}", vector))
    width = p.random.choice([w for w in range(1, 129) if t.bits % w == 0 and t.bits // w <= 32])
    p.output(p.bitcast(vector, Type(f"i{width}", t.bits // width)))


def aggregate_in_memory(p: Program) -> None:
    members = [p.input(p.integer_type()) for _ in range(3)]
    t = Type("{" + ", ".join(str(member.type) for member in members) + "}", 0)
    value = Value(t, "zeroinitializer")
    for index, member in enumerate(members):
        value = p.emit(t, f"insertvalue {value}, {member}, {index}")
    value = p.select(p.input(Type("i1", 0)), value, Value(t, "zeroinitializer"))
    slot = p.emit(Type("ptr", 0), f"alloca {t}")
    p.lines.append(f"store volatile {value}, {slot}")
    p.members(p.emit(t, f"load volatile {t}, {slot}"), *(member.type for member in members))


OPERATIONS: list[Callable[[Program], None]] = [
    arithmetic, arithmetic, arithmetic, comparison, conversion, integer_intrinsic,
    integer_intrinsic, integer_intrinsic, float_operation, float_operation, lanes,
    aggregate_in_memory]


def main() -> None:
    on_device = sys.argv[3] == "device"
    pointer = "ptr addrspace(1)" if on_device else "ptr"
    program = Program(int(sys.argv[1]), pointer)
    for _ in range(int(sys.argv[2])):
        program.random.choice(OPERATIONS)(program)
    assert program.next_word <= WORDS_PER_ITEM
    if on_device:
        print('target triple = "spirv64"\ndeclare spir_func i64 @_Z13get_global_idj(i32)')
        print(f"define spir_kernel void @test({pointer} %data) {{")
        print("%id = call spir_func i64 @_Z13get_global_idj(i32 0)")
    else:
        print("define void @test_item(ptr %data, i64 %id) {")
    print(f"%row = getelementptr [{WORDS_PER_ITEM} x i64], {pointer} %data, i64 %id")
    print("\n".join(program.lines) + "\nret void\n}")


main()
