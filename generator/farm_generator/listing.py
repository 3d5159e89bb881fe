"""An assembly file in the making, and how ELF and Mach-O spell it."""

from itertools import count

from farm_generator.target import Target


class Listing:
    def __init__(self, target: Target, title: str) -> None:
        self.mach_o = target.system == "macos"
        self._lines = [f"/* {title} */"]
        self._labels = count()

    def emit(self, *instructions: str) -> None:
        self._lines += instructions

    def comment(self, text: str) -> None:
        self._lines.append(f"/* {text} */")

    def new_label(self, role: str) -> str:
        return f"{'L' if self.mach_o else '.L'}{role}{next(self._labels)}"

    def place(self, label: str) -> None:
        self._lines.append(f"{label}:")

    def symbol(self, name: str) -> str:
        return f"_{name}" if self.mach_o else name

    def define(self, name: str, *, code: bool) -> None:
        """Start a function or a constant table, which the library's other units can see."""
        symbol = self.symbol(name)
        constants = ".const" if self.mach_o else ".section .rodata"
        # Code asks for little alignment, so that padding can move it from round to round.
        self.emit(".text" if code else constants, f".p2align {4 if code else 6}", f".globl {symbol}")
        if self.mach_o:
            self.emit(f".private_extern {symbol}")
        else:
            self.emit(f".hidden {symbol}", f".type {symbol}, %{'function' if code else 'object'}")
        self.place(symbol)

    def text(self) -> str:
        no_executable_stack = "" if self.mach_o else '\t.section .note.GNU-stack, "", %progbits\n'
        lines = [line if line[-1] == ":" else "\t" + line for line in self._lines]
        return "\n".join(lines) + "\n" + no_executable_stack
