"""AArch64, in the procedure call standard that Linux and macOS share. x18 and x29 belong to the platform.

x0: the row    x1: the end of the rows    x2: the row's sums    x3: the cursor    x4, x5, x16, v0, v1: scratch
"""

from collections.abc import Sequence

from farm_generator.machine import UNROLLED_ADDS, Bank, Condition, Home, Kept, Machine, Number

# Each condition, and its opposite.
_SUFFIXES = {
    Condition.EQUAL: ("eq", "ne"),
    Condition.LESS_EQUAL: ("le", "gt"),
    Condition.GREATER: ("gt", "le"),
    Condition.ABOVE_EQUAL: ("hs", "lo"),
    Condition.BELOW: ("lo", "hs"),
}
# By the bytes of a value and of a piece: the register that holds it, and its name in arithmetic.
_ARITHMETIC = {(4, 4): ("s", "s{}"), (4, 8): ("d", "v{}.2s"), (8, 8): ("d", "d{}"), (8, 16): ("q", "v{}.2d")}
_MOST_NODE_BYTES = 64


def _low(register: str) -> str:
    return ("w" if register[0] == "x" else "s") + register[1:]


class AArch64(Machine):
    GENERAL = tuple(f"x{number}" for number in (*range(6, 16), 17, *range(19, 29)))
    VECTOR = tuple(f"d{number}" for number in (*range(2, 8), *range(16, 32), *range(8, 16)))
    CALLEE_SAVED = frozenset(
        {f"x{number}" for number in range(19, 29)} | {f"d{number}" for number in range(8, 16)}
    )
    # Kept here because not every assembler reports a branch that is out of range.
    BRANCH_REACH = (1 << 20) // _MOST_NODE_BYTES
    JUMP_REACH = (1 << 27) // _MOST_NODE_BYTES

    def _frame(self, transfer: str) -> None:
        for position, register in enumerate(["x0", "x1", "x2", *self.saved]):
            self.emit(f"{transfer} {register}, [sp, #{self.slot_bytes + 8 * position}]")

    @property
    def _frame_bytes(self) -> int:
        return (self.slot_bytes + 8 * (3 + len(self.saved)) + 15) // 16 * 16

    def enter(self) -> None:
        self.emit(f"sub sp, sp, #{self._frame_bytes}")
        self._frame("str")
        self._constant("x4", self.shape.row_bytes)
        self.emit("madd x1, x1, x4, x0")

    def leave(self, following: str | None) -> None:
        self._frame("ldr")
        self.emit(
            f"add sp, sp, #{self._frame_bytes}", f"b {self.listing.symbol(following)}" if following else "ret"
        )

    def rewind(self) -> None:
        self.emit(f"ldr x0, [sp, #{self.slot_bytes}]", f"ldr x2, [sp, #{self.slot_bytes + 16}]")

    def next_row(self, start: str) -> None:
        self._add("x0", "x0", self.shape.row_bytes)
        self._add("x2", "x2", self.shape.sums_bytes)
        self.emit("cmp x0, x1")
        self.branch(Condition.BELOW, start, far=True)

    def _constant(self, register: str, bits: int) -> None:
        self.emit(f"movz {register}, #{bits & 0xFFFF:#x}")
        for shift in range(16, bits.bit_length(), 16):
            self.emit(f"movk {register}, #{bits >> shift & 0xFFFF:#x}, lsl #{shift}")

    def _immediate(self, number: int, scratch: str) -> str:
        if number < 4096:
            return f"#{number}"
        self._constant(scratch, number)
        return scratch

    def _add(self, total: str, register: str, number: int) -> None:
        self.emit(f"add {total}, {register}, {self._immediate(number, 'x16')}")

    def _address(self, register: str, name: str) -> None:
        symbol = self.listing.symbol(name)
        page, rest = (
            (f"{symbol}@PAGE", f"{symbol}@PAGEOFF") if self.listing.mach_o else (symbol, f":lo12:{symbol}")
        )
        self.emit(f"adrp {register}, {page}", f"add {register}, {register}, {rest}")

    def pin(self, home: Home, bits: int) -> None:
        self._constant(home.name if home.bank is Bank.GENERAL else "x4", bits)
        if home.bank is not Bank.GENERAL:
            self.emit(f"fmov {home.name}, x4" if home.bank is Bank.VECTOR else f"str x4, [sp, #{home.name}]")

    def _load_column(self, register: str, column: int) -> None:
        index = self._immediate(column, "x16")
        self.emit(f"ldr {register}, [x0, {'x16, lsl #2' if index == 'x16' else f'#{4 * column}'}]")

    def load_feature(self, home: Home, column: int) -> None:
        self._load_column(_low(home.name), column)

    def _read(self, home: Home, scratch: str) -> str:
        if home.bank is Bank.GENERAL:
            return home.name
        self.emit(
            f"fmov {scratch}, {home.name}"
            if home.bank is Bank.VECTOR
            else f"ldr {scratch}, [sp, #{home.name}]"
        )
        return scratch

    def _load(self, number: Number, register: str) -> None:
        if isinstance(number, int):
            self._constant(register, number)
        elif isinstance(number, Kept):
            self.emit(f"ldr {register}, [sp, #{number.offset}]")
        else:
            self.emit(f"ubfx {register}, {self._read(number.home, register)}, #{number.shift}, #16")

    def compare(self, feature: Number | Home, threshold: int | Home) -> None:
        value = "x4"
        if isinstance(feature, Home):
            value = self._read(feature, "x4")
        elif not isinstance(feature, int):
            self._load(feature, "x4")
            self.emit("ldr w4, [x0, x4, lsl #2]")
        else:
            self._load_column("w4", feature)
        bound = (
            self._immediate(threshold, "w5")
            if isinstance(threshold, int)
            else _low(self._read(threshold, "x5"))
        )
        self.emit(f"cmp {_low(value)}, {bound}")

    def compare_cursor(self, number: int) -> None:
        self.emit(f"cmp w3, {self._immediate(number, 'w5')}")

    def branch(self, condition: Condition, label: str, *, far: bool = False) -> None:
        suffix, opposite = _SUFFIXES[condition]
        if far:
            past = self.listing.new_label("past")
            self.emit(f"b.{opposite} {past}", f"b {label}")
            self.listing.place(past)
        else:
            self.emit(f"b.{suffix} {label}")

    def jump(self, label: str) -> None:
        self.emit(f"b {label}")

    def set_cursor(self, number: Number) -> None:
        self._load(number, "x3")

    def store_cursor(self, stack_offset: int) -> None:
        self.emit(f"str x3, [sp, #{stack_offset}]")

    def choose_cursor(self, condition: Condition, if_so: Number, otherwise: Number) -> None:
        self._load(if_so, "x3")
        self._load(otherwise, "x4")
        self.emit(f"csel x3, x3, x4, {_SUFFIXES[condition][0]}")

    def walk_table(self, root: int, held_features: Sequence[tuple[int, Home]] = ()) -> None:
        step, loaded, leaf = map(self.listing.new_label, ("step", "loaded", "leaf"))
        self._address("x4", "forest_nodes")
        self._add("x3", "x3", root)
        self.emit("add x3, x4, x3, lsl #4")
        self.listing.place(step)
        self.emit("ldr w4, [x3, #4]")
        held = [(self.listing.new_label("held"), column, home) for column, home in held_features]
        for label, column, _ in held:
            self.emit(f"cmp w4, {self._immediate(column, 'w5')}", f"b.eq {label}")
        self.emit("ldr s0, [x0, x4, lsl #2]")
        self.listing.place(loaded)
        self.emit(
            "ldr s1, [x3]", "ldp w4, w5, [x3, #8]", "fcmp s0, s1", "csel x4, x5, x4, gt", "add x3, x3, x4"
        )
        self.emit("ldr w4, [x3, #8]", f"cbnz w4, {step}")
        if held:
            self.jump(leaf)
        for label, _, home in held:
            self.listing.place(label)
            self.emit(f"fmov s0, {_low(home.name)}", f"b {loaded}")
        self.listing.place(leaf)
        self.emit("ldr w3, [x3]")

    def add_values(self, sums_offset: int, step: int, count: int) -> None:
        register, arithmetic = _ARITHMETIC[self.shape.value_bytes, step]
        leaf, total = arithmetic.format(0), arithmetic.format(1)

        def add_piece(offset: str) -> None:
            self.emit(f"ldr {register}0, [x3, {offset}]", f"ldr {register}1, [x5, {offset}]")
            self.emit(f"fadd {total}, {total}, {leaf}", f"str {register}1, [x5, {offset}]")

        self._address("x4", "forest_leaves")
        self.emit("add x3, x4, x3")
        self._add("x5", "x2", sums_offset)
        if count <= UNROLLED_ADDS:
            for offset in range(0, count * step, step):
                add_piece(f"#{offset}")
            return
        piece = self.listing.new_label("piece")
        self._constant("x4", (count - 1) * step)
        self.listing.place(piece)
        add_piece("x4")
        self.emit(f"subs x4, x4, #{step}", f"b.hs {piece}")
