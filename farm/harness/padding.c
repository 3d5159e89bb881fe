/* BYTES of unused code and data. Linked between a kernel's objects, it moves them. It has no public
   symbol, so one link can hold it many times. */
#define TEXT(value) #value
#define SPACE(bytes) ".space " TEXT(bytes)

__attribute__((used)) static void code(void) { __asm__(SPACE(BYTES)); }
__attribute__((used)) static const char data[BYTES] = {1};
