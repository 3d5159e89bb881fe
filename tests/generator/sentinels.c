/* Calls the assembly with a sentinel in every register that it must preserve. Exits with 0 if all survive. */
#include "call.h"

HIDDEN part_t forest_part_0;
float rows[3 * COLUMNS];
sum_t sums[3 * SUM_STRIDE];

#ifdef __x86_64__
#define REGISTERS "rbx, rbp, r12, r13, r14, r15"
__asm__(".globl changed; changed:\n"
        ".irp r, " REGISTERS "; push %\\r; mov $0x5a5a5a5a5a5a5a5a, %\\r; .endr\n"
        "push %rax; call forest_part_0; pop %rax\n"
        "xor %eax, %eax; mov $0x5a5a5a5a5a5a5a5a, %rcx\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx; xor %rcx, %\\r; or %\\r, %rax; pop %\\r; .endr\n"
        "ret");
#else
#define GENERAL "18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29"
#define VECTOR_HALVES "8, 9, 10, 11, 12, 13, 14, 15"
__asm__(".globl changed; changed:\n"
        "sub sp, sp, #256; str x30, [sp]; mov x9, #0x5555555555555555\n"
        ".irp n, " GENERAL "; str x\\n, [sp, #8 * \\n]; mov x\\n, x9; .endr\n"
        ".irp n, " VECTOR_HALVES "; str d\\n, [sp, #8 * \\n]; fmov d\\n, x9; .endr\n"
        "bl forest_part_0; mov x0, #0; mov x9, #0x5555555555555555\n"
        ".irp n, " GENERAL "; eor x10, x\\n, x9; orr x0, x0, x10; ldr x\\n, [sp, #8 * \\n]; .endr\n"
        ".irp n, " VECTOR_HALVES "; fmov x10, d\\n; eor x10, x10, x9; orr x0, x0, x10; ldr d\\n, [sp, #8 * \\n]; .endr\n"
        "ldr x30, [sp]; add sp, sp, #256; ret");
#endif

uint64_t changed(const float *rows, size_t n, sum_t *sums);

int main(void) { return changed(rows, 3, sums) != 0; }
