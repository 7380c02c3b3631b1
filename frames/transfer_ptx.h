// The built-in kernels.
#pragma once

// Its one argument is a batch, and row y of its grid carries out entry y.
// The offsets are those of BatchEntry. Every thread runs `wait` before it touches memory or ends, and as late as it
// can, since all before that overlaps the kernel that it waits for.
#define TRANSFER_KERNEL_PTX(name, bytes, wait)                                                                       \
  ".visible .entry " name "(.param .align 16 .b8 batch[" bytes                                                       \
  "]) {\n"                                                                                                           \
  ".reg .pred done, wide, word, half, single, memory, carried, load;\n"                                              \
  ".reg .b32 entry, index, stride, count, row_units, row, column, unit, source, to_pitch, from_pitch, a, b, c, d;\n" \
  ".reg .b64 base, at, to, from, offset, target, origin;\n"                                                          \
  "mov.u64 base, batch;\n"                                                                                           \
  "mov.u32 entry, %ctaid.y;\n"                                                                                       \
  "mad.wide.u32 at, entry, 40, base;\n"                                                                              \
  "ld.param.u64 to, [at];\n"                                                                                         \
  "ld.param.u64 from, [at+8];\n"                                                                                     \
  "ld.param.u32 row_units, [at+16];\n"                                                                               \
  "ld.param.u32 count, [at+20];\n"                                                                                   \
  "ld.param.u32 to_pitch, [at+24];\n"                                                                                \
  "ld.param.u32 from_pitch, [at+28];\n"                                                                              \
  "ld.param.u32 source, [at+32];\n"                                                                                  \
  "ld.param.u32 unit, [at+36];\n"                                                                                    \
  "setp.eq.u32 wide, unit, 16;\n"                                                                                    \
  "setp.eq.u32 word, unit, 4;\n"                                                                                     \
  "setp.eq.u32 half, unit, 2;\n"                                                                                     \
  "setp.eq.u32 single, unit, 1;\n"                                                                                   \
  "setp.eq.u32 memory, source, 0;\n"                                                                                 \
  "setp.eq.u32 carried, source, 2;\n"                                                                                \
  "cvt.u32.u64 a, from;\n"                                                                                           \
  "mov.b32 b, a; mov.b32 c, a; mov.b32 d, a;\n"                                                                      \
  "@carried add.u64 from, from, base;\n"                                                                             \
  "mov.u32 stride, %ntid.x;\n"                                                                                       \
  "mov.u32 row, %ctaid.x; mov.u32 column, %tid.x;\n"                                                                 \
  "mad.lo.u32 index, row, stride, column;\n"                                                                         \
  "mov.u32 row, %nctaid.x;\n"                                                                                        \
  "mul.lo.u32 stride, stride, row;\n"                                                                                \
  "next:\n"                                                                                                          \
  "setp.ge.u32 done, index, count;\n"                                                                                \
  "@done bra end;\n"                                                                                                 \
  "div.u32 row, index, row_units;\n"                                                                                 \
  "mul.lo.u32 column, row, row_units;\n"                                                                             \
  "sub.u32 column, index, column;\n"                                                                                 \
  "mul.wide.u32 offset, column, unit;\n"                                                                             \
  "mad.wide.u32 target, row, to_pitch, offset; add.u64 target, target, to;\n"                                        \
  "mad.wide.u32 origin, row, from_pitch, offset; add.u64 origin, origin, from;\n"                                    \
  "and.pred load, carried, word; @load ld.param.u32 a, [origin];\n"                                                  \
  "and.pred load, carried, single; @load ld.param.u8 a, [origin];\n" wait                                            \
  "and.pred load, memory, wide; @load ld.global.v4.u32 {a, b, c, d}, [origin];\n"                                    \
  "and.pred load, memory, word; @load ld.global.u32 a, [origin];\n"                                                  \
  "and.pred load, memory, single; @load ld.global.u8 a, [origin];\n"                                                 \
  "@wide st.global.v4.u32 [target], {a, b, c, d};\n"                                                                 \
  "@word st.global.u32 [target], a;\n"                                                                               \
  "@half st.global.u16 [target], a;\n"                                                                               \
  "@single st.global.u8 [target], a;\n"                                                                              \
  "add.u32 index, index, stride;\n"                                                                                  \
  "bra next;\n"                                                                                                      \
  "end:\n" wait                                                                                                      \
  "ret;\n"                                                                                                           \
  "}\n"

// Thread x writes byte x to the host as a PostedByte. The fence first shows the host all that earlier work has written.
#define POST_KERNEL_PTX(name, wait)              \
  ".visible .entry " name                        \
  "(.param .u64 target, .param .u64 origin) {\n" \
  ".reg .b32 index, value;\n"                    \
  ".reg .b64 to, from;\n"                        \
  "ld.param.u64 to, [target];\n"                 \
  "ld.param.u64 from, [origin];\n"               \
  "mov.u32 index, %tid.x;\n"                     \
  "mad.wide.u32 to, index, 2, to;\n"             \
  "mad.wide.u32 from, index, 1, from;\n" wait    \
  "ld.global.u8 value, [from];\n"                \
  "membar.sys;\n"                                \
  "or.b32 value, value, 256;\n"                  \
  "st.volatile.global.u16 [to], value;\n"        \
  "ret;\n"                                       \
  "}\n"
