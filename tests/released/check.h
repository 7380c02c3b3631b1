#pragma once

#include <cudart_lite/cudart_lite.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, cudartLiteGetErrorDetail()), exit(1)))
#define OK(call) CHECK((call) == cudaSuccess)

// `add` adds its argument to `total`.
static const char kCode[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .global .u32 total;\n"
    ".visible .entry add(.param .u32 amount) {\n"
    "  .reg .u32 value;\n"
    "  ld.param.u32 value, [amount];\n"
    "  red.global.add.u32 [total], value;\n"
    "  ret;\n"
    "}\n";
