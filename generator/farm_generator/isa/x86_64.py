"""x86-64 with SSE2, in the System V ABI.

rdi: the row    rsi: the end of the rows    rdx: the row's sums    rax: the cursor    rcx, xmm0, xmm1: scratch
"""

from collections.abc import Sequence

from farm_generator.machine import UNROLLED_ADDS, Bank, Condition, Field, Home, Kept, Machine, Number

_SUFFIXES = {
    Condition.EQUAL: "e",
    Condition.LESS_EQUAL: "le",
    Condition.GREATER: "g",
    Condition.ABOVE_EQUAL: "ae",
    Condition.BELOW: "b",
}
# By the bytes of a value and of a piece: how to move it, and how to add it.
_ARITHMETIC = {
    (4, 4): ("movss", "addss"),
    (4, 8): ("movq", "addps"),
    (8, 8): ("movsd", "addsd"),
    (8, 16): ("movapd", "addpd"),
}


def _low(register: str) -> str:
    return f"%{register}d" if register[1].isdigit() else f"%e{register[1:]}"


class X86(Machine):
    GENERAL = ("r8", "r9", "r10", "r11", "rbx", "r12", "r13", "r14", "r15", "rbp")
    VECTOR = tuple(f"xmm{number}" for number in range(2, 16))
    CALLEE_SAVED = frozenset({"rbx", "rbp", "r12", "r13", "r14", "r15"})
    BRANCH_REACH = JUMP_REACH = 1 << 26

    def _argument(self, position: int) -> str:
        return f"{self.slot_bytes + 8 * position}(%rsp)"

    def enter(self) -> None:
        self.emit(*(f"push %{register}" for register in [*self.saved, "rdx", "rsi", "rdi"]))
        self.emit(f"sub ${self.slot_bytes}, %rsp", f"imul ${self.shape.row_bytes}, %rsi", "add %rdi, %rsi")

    def leave(self, following: str | None) -> None:
        self.emit(f"add ${self.slot_bytes}, %rsp")
        self.emit(*(f"pop %{register}" for register in reversed([*self.saved, "rdx", "rsi", "rdi"])))
        self.emit(f"jmp {self.listing.symbol(following)}" if following else "ret")

    def rewind(self) -> None:
        self.emit(f"mov {self._argument(0)}, %rdi", f"mov {self._argument(2)}, %rdx")

    def next_row(self, start: str) -> None:
        self.emit(f"add ${self.shape.row_bytes}, %rdi", f"add ${self.shape.sums_bytes}, %rdx")
        self.emit("cmp %rsi, %rdi", f"jb {start}")

    @staticmethod
    def _operand(home: Home) -> str:
        return f"{home.name}(%rsp)" if home.bank is Bank.MEMORY else f"%{home.name}"

    def pin(self, home: Home, bits: int) -> None:
        if home.bank is Bank.GENERAL:
            self.emit(f"movq ${bits:#x}, %{home.name}")
        else:
            self.emit(f"movq ${bits:#x}, %rax", f"movq %rax, {self._operand(home)}")

    def load_feature(self, home: Home, column: int) -> None:
        general = home.bank is Bank.GENERAL
        self.emit(
            f"mov {4 * column}(%rdi), {_low(home.name)}"
            if general
            else f"movd {4 * column}(%rdi), %{home.name}"
        )

    def _float_bits(self, home: Home, scratch: str) -> str:
        if home.bank is Bank.GENERAL:
            return _low(home.name)
        self.emit(f"{'movd' if home.bank is Bank.VECTOR else 'mov'} {self._operand(home)}, {_low(scratch)}")
        return _low(scratch)

    def _load(self, number: Number, register: str) -> None:
        if not isinstance(number, Field):
            source = f"{number.offset}(%rsp)" if isinstance(number, Kept) else f"${number}"
            self.emit(f"mov {source}, {_low(register)}")
            return
        self.emit(f"movq {self._operand(number.home)}, %{register}", f"shr ${number.shift}, %{register}")
        if number.shift < 48:
            self.emit(f"movzwl %{register[1:]}, {_low(register)}")

    def compare(self, feature: Number | Home, threshold: int | Home) -> None:
        if isinstance(feature, Home):
            value = self._float_bits(feature, "rcx")
        elif not isinstance(feature, int):
            self._load(feature, "rcx")
            value = "(%rdi,%rcx,4)"
        else:
            value = f"{4 * feature}(%rdi)"
        bound = f"${threshold:#x}" if isinstance(threshold, int) else self._float_bits(threshold, "rax")
        self.emit(f"cmpl {bound}, {value}")

    def compare_cursor(self, number: int) -> None:
        self.emit(f"cmp ${number}, %eax")

    def branch(self, condition: Condition, label: str, *, far: bool = False) -> None:
        self.emit(f"j{_SUFFIXES[condition]} {label}")

    def jump(self, label: str) -> None:
        self.emit(f"jmp {label}")

    def set_cursor(self, number: Number) -> None:
        self._load(number, "rax")

    def store_cursor(self, stack_offset: int) -> None:
        self.emit(f"mov %eax, {stack_offset}(%rsp)")

    def choose_cursor(self, condition: Condition, if_so: Number, otherwise: Number) -> None:
        for number, register in ((if_so, "rcx"), (otherwise, "rax")):
            if isinstance(number, Field):  # not by a shift, which would change the flags
                self.emit(
                    f"movq %{number.home.name}, %xmm0",
                    f"pextrw ${number.shift // 16}, %xmm0, {_low(register)}",
                )
            else:
                self._load(number, register)
        self.emit(f"cmov{_SUFFIXES[condition]} %ecx, %eax")

    def walk_table(self, root: int, held_features: Sequence[tuple[int, Home]] = ()) -> None:
        step, loaded, leaf = map(self.listing.new_label, ("step", "loaded", "leaf"))
        self.emit("shl $4, %rax", f"lea {self.listing.symbol('forest_nodes')}+{16 * root}(%rip), %rcx")
        self.emit("add %rcx, %rax")
        self.listing.place(step)
        self.emit("mov 4(%rax), %ecx")
        held = [(self.listing.new_label("held"), column, home) for column, home in held_features]
        for label, column, _ in held:
            self.emit(f"cmp ${column}, %ecx", f"je {label}")
        self.emit("movss (%rdi,%rcx,4), %xmm0")
        self.listing.place(loaded)
        self.emit("mov 8(%rax), %ecx", "ucomiss (%rax), %xmm0", "cmova 12(%rax), %ecx", "add %rcx, %rax")
        self.emit("cmpl $0, 8(%rax)", f"jne {step}")
        if held:
            self.jump(leaf)
        for label, _, home in held:
            self.listing.place(label)
            move = f"movd {_low(home.name)}" if home.bank is Bank.GENERAL else f"movaps %{home.name}"
            self.emit(f"{move}, %xmm0", f"jmp {loaded}")
        self.listing.place(leaf)
        self.emit("mov (%rax), %eax")

    def add_values(self, sums_offset: int, step: int, count: int) -> None:
        move, add = _ARITHMETIC[self.shape.value_bytes, step]

        def add_piece(leaf: str, sums: str) -> None:
            if move == "movq":  # addps would read 16 bytes
                self.emit(f"movq {leaf}, %xmm1")
                leaf = "%xmm1"
            self.emit(f"{move} {sums}, %xmm0", f"{add} {leaf}, %xmm0", f"{move} %xmm0, {sums}")

        self.emit(f"lea {self.listing.symbol('forest_leaves')}(%rip), %rcx")
        if count <= UNROLLED_ADDS:
            for offset in range(0, count * step, step):
                add_piece(f"{offset}(%rcx,%rax)", f"{sums_offset + offset}(%rdx)")
            return
        piece = self.listing.new_label("piece")
        self.emit("add %rcx, %rax", f"mov ${(count - 1) * step}, %ecx")
        self.listing.place(piece)
        add_piece("(%rax,%rcx)", f"{sums_offset}(%rdx,%rcx)")
        self.emit(f"sub ${step}, %rcx", f"jae {piece}")
