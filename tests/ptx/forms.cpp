#include "tests/ptx/forms.h"

#include <boost/algorithm/string.hpp>

#include <sstream>

namespace ptx_test {
namespace {

using Strings = std::vector<std::string>;

Strings split(const std::string& text, const char* separator) {
  Strings parts;
  return boost::split(parts, text, boost::is_any_of(separator));
}

// "a<,b>c" gives "ac" and "abc".
Strings expand(const std::string& pattern) {
  const size_t open = pattern.find('<');
  if (open == std::string::npos) return {pattern};
  const size_t close = pattern.find('>', open);
  Strings all;
  for (const std::string& choice : split(pattern.substr(open + 1, close - open - 1), ",")) {
    for (const std::string& rest : expand(pattern.substr(close + 1))) {
      all.push_back(pattern.substr(0, open).append(choice).append(rest));
    }
  }
  return all;
}

// Stands for a form for each of `types`, which replaces "$", and each choice in the pattern.
struct Row {
  std::string types;
  std::string signature;  // "outputs:inputs"
  std::string pattern;
  Tolerance tolerance = {};
};

Family family(const std::string& name, const std::vector<Row>& rows) {
  Family result{name, {}};
  for (const Row& row : rows) {
    for (const std::string& type : split(row.types, " ")) {
      const Strings sides = split(boost::replace_all_copy(row.signature, "$", type), ":");
      for (const std::string& code : expand(boost::replace_all_copy(row.pattern, "$", type))) {
        result.forms.push_back({code, split(sides[0], " "), split(sides[1], " "), row.tolerance});
      }
    }
  }
  return result;
}

constexpr char kIntegers[] = "s16 u16 s32 u32 s64 u64";
constexpr char kWords[] = "s32 u32 s64 u64";
constexpr char kBits[] = "b16 b32 b64";

// clang-format off
Family integer() {
  return family("integer", {
    {kIntegers, "$:$ $", "<add,sub,mul.lo,mul.hi,div,rem,min,max>.$ d, a, b;"},
    {kIntegers, "$:$ $ $", "<mad.lo,mad.hi,sad>.$ d, a, b, c;"},
    {"s16 s32 s64", "$:$", "<abs,neg>.$ d, a;"},
    {"s16 u16", "b32:$ $", "mul.wide.$ d, a, b;"},
    {"s32 u32", "b64:$ $", "mul.wide.$ d, a, b;"},
    {"s16 u16", "b32:$ $ b32", "mad.wide.$ d, a, b, c;"},
    {"s32 u32", "b64:$ $ b64", "mad.wide.$ d, a, b, c;"},
    {"s32", "$:$ $", "<add.sat,sub.sat,min.relu,max.relu>.$ d, a, b;"},
    {"s32", "$:$ $ $", "<mad,mad24>.hi.sat.$ d, a, b, c;"},
    {"s32 u32", "$:$ $", "mul24.<lo,hi>.$ d, a, b;"},
    {"s32 u32", "$:$ $ $", "mad24.<lo,hi>.$ d, a, b, c;"},
    {"s16x2 u16x2", "$:$ $", "<add,min,max>.$ d, a, b;"},
    {"s16x2", "$:$ $", "<min,max>.relu.$ d, a, b;"},
    {"s32 u32", "$:$ $ $", "<dp4a,dp2a.lo,dp2a.hi>.$.<s32,u32> d, a, b, c;"},
    {kWords, "$ $:$ $ $ $", "add.cc.$ d, a, b; addc.$ q, c, e;"},
    {kWords, "$ $:$ $ $ $", "sub.cc.$ d, a, b; subc.$ q, c, e;"},
    {kWords, "$ $:$ $ $ $", "add.cc.$ d, a, b; addc.cc.$ d, c, e; addc.$ q, 0, 0;"},
    {kWords, "$ $:$ $ $ $", "sub.cc.$ d, a, b; subc.cc.$ d, c, e; subc.$ q, 0, 0;"},
    {kWords, "$ $:$ $ $ $", "mad.<lo,hi>.cc.$ d, a, b, c; madc.<lo,hi>.cc.$ d, a, e, d; addc.$ q, 0, 0;"},
    {"s32", "$:$", "add.$ d, a, <-1,0x7fffffff,017,0b101,5U>;"},
  });
}

Family bits() {
  return family("bits", {
    {"pred b16 b32 b64", "$:$ $", "<and,or,xor>.$ d, a, b;"},
    {"pred b16 b32 b64", "$:$", "<not,mov>.$ d, a;"},
    {kBits, "$:$", "cnot.$ d, a;"},
    {kBits, "$:$ count", "shl.$ d, a, b;"},
    {"b16 b32 b64 s16 u16 s32 u32 s64 u64", "$:$ count", "shr.$ d, a, b;"},
    {"b32", "$:$ $ count", "shf.<l,r>.<wrap,clamp>.$ d, a, b, c;"},
    {"b32", "$:$ $ $", "lop3.$ d, a, b, c, <0x1a,0x96,0xe8,0xca,1>;"},
    {"b32 b64", "u32:$", "<popc,clz>.$ d, a;"},
    {"b32 b64", "$:$", "brev.$ d, a;"},
    {kWords, "u32:$", "bfind<,.shiftamt>.$ d, a;"},
    {kWords, "$:$ byte byte", "bfe.$ d, a, b, c;"},
    {"b32 b64", "$:$ $ byte byte", "bfi.$ d, a, b, c, e;"},
    {"b32", "$:$ $ $", "prmt.$<,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16> d, a, b, c;"},
    {"b32", "$:count count", "bmsk.<wrap,clamp>.$ d, a, b;"},
    {"s32 u32", "$:$ count", "szext.<wrap,clamp>.$ d, a, b;"},
    {"b32", "$:$ $ $", "and.$ t, b, 31; rem.s32 u, c, 12; fns.$ d, a, t, u;"},
    {"b32", "b64:$ $", "mov.b64 d, {a, b};"},
    {"b16", "b32:$ $", "mov.b32 d, {a, b};"},
    {"b16", "b64:$ $ $ $", "mov.b64 d, {a, b, c, e};"},
    {"b32", "$ $:b64", "mov.b64 {d, q}, a;"},
    {"b16", "$ $:b64", "mov.b64 {_, d, _, q}, a;"},
  });
}

Family video() {
  return family("video", {
    {"s32 u32", "$:$ $", "<vadd,vsub,vabsdiff,vmin,vmax>.$.$.<s32,u32><,.sat> d, a<,.b1>, b.h1;"},
    {"s32 u32", "$:$ $ $", "<vadd,vsub,vabsdiff,vmin,vmax>.$.$.$.<add,min,max> d, a.h0, b.b2, c;"},
    {"s32 u32", "$:$ $ $", "<vadd,vabsdiff>.$.$.$.add d, a, b, c;"},
    {"u32", "$:$ count $", "<vshl,vshr>.$.$.$.<clamp,wrap>.add d, a, b, c;"},
    {"s32 u32", "$:$ $ $", "<vadd,vsub,vavrg,vabsdiff,vmin,vmax><2,4>.$.$.$<,.sat,.add> d, a, b, c;"},
    {"s32 u32", "$:$ $ $", "<vset2,vset4>.$.$.<eq,ne,lt,le,gt,ge><,.add> d, a, b, c;"},
  });
}

Family compare() {
  const std::string orders = "<eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan>";
  return family("compare", {
    {kIntegers, "pred:$ $", "setp.<eq,ne,lt,le,gt,ge>.$ d, a, b;"},
    {"u32", "pred:$ $", "setp.<lo,ls,hi,hs>.$ d, a, b;"},
    {kBits, "pred:$ $", "setp.<eq,ne>.$ d, a, b;"},
    {"f32 f64 f16 bf16", "pred:$ $", "setp." + orders + ".$ d, a, b;"},
    {"f32 f16", "pred:$ $", "setp.<eq,lt,geu>.ftz.$ d, a, b;"},
    {"f16x2 bf16x2", "pred pred:$ $", "setp.<eq,lt,geu>.$ d|q, a, b;"},
    {"s32 f32", "pred pred:$ $ pred", "setp.lt.<and,or,xor>.$ d|q, a, b, <,!>c;"},
    {"s32 u64 f32 f64", "b32:$ $", "set.<eq,gt>.<u32,s32,f32>.$ d, a, b;"},
    {"s32 f32", "b32:$ $ pred", "set.le.<and,or,xor>.u32.$ d, a, b, c;"},
    {"f16", "b16:$ $", "set.<eq,gtu>.<f16,u16>.$ d, a, b;"},
    {"f32", "b16:$ $", "set.<eq,gtu>.<f16,bf16>.$ d, a, b;"},
    {"f16x2 bf16x2", "b32:$ $", "set.<eq,gtu>.<$,u32>.$ d, a, b;"},
    {"b16 s32 u64 f32 f64", "$:$ $ pred", "selp.$ d, a, b, c;"},
    {"b32 b64", "$:$ $ s32", "slct.$.s32 d, a, b, c;"},
    {"b32 b64", "$:$ $ f32", "slct<,.ftz>.$.f32 d, a, b, c;"},
    {"f32 f64", "pred:$", "testp.<finite,infinite,number,notanumber,normal,subnormal>.$ d, a;"},
  });
}

Family floating() {
  return family("float", {
    {"f32", "$:$ $", "<add,sub,mul><,.rn,.rz,.rm,.rp><,.ftz><,.sat>.$ d, a, b;"},
    {"f64", "$:$ $", "<add,sub,mul><,.rn,.rz,.rm,.rp>.$ d, a, b;"},
    {"f32", "$:$ $ $", "fma.<rn,rz,rm,rp><,.ftz><,.sat>.$ d, a, b, c;"},
    {"f64", "$:$ $ $", "fma.<rn,rz,rm,rp>.$ d, a, b, c;"},
    {"f32 f64", "$:$ $ $", "mad.<rn,rz>.$ d, a, b, c;"},
    {"f32", "$:$ $", "div.<rn,rz,rm,rp><,.ftz>.$ d, a, b;"},
    {"f64", "$:$ $", "div.<rn,rz,rm,rp>.$ d, a, b;"},
    {"f32", "$:$", "<rcp,sqrt>.<rn,rz,rm,rp><,.ftz>.$ d, a;"},
    {"f64", "$:$", "<rcp,sqrt>.<rn,rz,rm,rp>.$ d, a;"},
    {"f32", "$:$", "<abs,neg><,.ftz>.$ d, a;"},
    {"f64", "$:$", "<abs,neg>.$ d, a;"},
    {"f32", "$:$ $", "<min,max><,.ftz><,.NaN><,.xorsign.abs>.$ d, a, b;"},
    {"f64", "$:$ $", "<min,max>.$ d, a, b;"},
    {"f32 f64", "$:$ $", "copysign.$ d, a, b;"},
    // Results just below the least normal number, which round up to it.
    {"f32", "$:b32 b32", "and.b32 t, a, 7; sub.u32 t, 0x3f800002, t; and.b32 u, b, 3; add.u32 u, u, 0x800000; <mul,div>.<rn,rp>.ftz.$ d, u, t;"},
    {"f32", "$:b64", "and.b64 x, a, 0x7fffffff; sub.u64 x, 0x3810000000000000, x; cvt.<rn,rp>.ftz.$.f64 d, x;"},
    {"f32 f64", "$:$", "add.rn.$ d, a, <0f3FC00001,0d3FF8000000000001,0.1,-2.5e-3>;"},
  });
}

Family half() {
  return family("half", {
    {"f16 f16x2", "$:$ $", "<add,sub,mul><,.ftz><,.sat>.$ d, a, b;"},
    {"bf16 bf16x2", "$:$ $", "<add,sub,mul><,.rn>.$ d, a, b;"},
    {"f16 f16x2", "$:$ $ $", "fma.rn<,.ftz><,.sat,.relu>.$ d, a, b, c;"},
    {"bf16 bf16x2", "$:$ $ $", "fma.rn<,.relu>.$ d, a, b, c;"},
    {"f16 f16x2", "$:$", "<abs,neg><,.ftz>.$ d, a;"},
    {"bf16 bf16x2", "$:$", "<abs,neg>.$ d, a;"},
    {"f16 f16x2 bf16 bf16x2", "$:$ $", "<min,max><,.NaN><,.xorsign.abs>.$ d, a, b;"},
    {"f16", "$:$ $", "<min,max>.ftz.$ d, a, b;"},
    {"f16", "$:b16 b16", "and.b16 a, a, 7; sub.u16 a, 0x3c02, a; and.b16 b, b, 3; add.u16 b, b, 0x400; mul.ftz.$ d, a, b;"},
  });
}

// docs/simulator.md states these tolerances.
Family approximate() {
  constexpr Tolerance kSingle = {0x1p-22, 0x1p-148};
  return family("approximate", {
    {"f32", "$:$", "<rcp,sqrt,rsqrt,ex2>.approx<,.ftz>.$ d, a;", kSingle},
    {"f32", "$:$ $", "div.<approx,full><,.ftz>.$ d, a, b;", kSingle},
    {"f32", "$:$", "lg2.approx<,.ftz>.$ d, a;", {0x1p-22, 0x1p-22}},
    {"f32", "$:angle", "<sin,cos>.approx<,.ftz>.$ d, a;", {0, 0x1p-19}},
    {"f32", "$:$", "tanh.approx.$ d, a;", {0x1p-11, 0}},
    {"f64", "$:$", "<rcp,rsqrt>.approx.ftz.$ d, a;", {0x1p-19, 0}},
    {"f64", "$:$", "rsqrt.approx.$ d, a;", {0x1p-51, 0}},
    {"f16 f16x2", "$:$", "<ex2,tanh>.approx.$ d, a;", {0x1p-9, 0x1p-24}},
    {"bf16 bf16x2", "$:$", "<ex2.approx.ftz,tanh.approx>.$ d, a;", {0x1p-7, 0}},
  });
}

Family convert_integer() {
  std::vector<Row> rows;
  const std::string all = "s8 u8 s16 u16 s32 u32 s64 u64";
  for (const std::string& to : split(all, " ")) {
    rows.push_back({all, to + ":$", "cvt." + to + ".$ d, a;"});
    rows.push_back({"f16 f32 f64", to + ":$", "cvt.<rni,rzi,rmi,rpi>." + to + ".$ d, a;"});
  }
  rows.insert(rows.end(), {
    {"s8 u8 s16 u16 s32 u32 u64", "$:s64", "cvt.sat.$.s64 d, a;"},
    {"s8 u8 s16 u16 s32", "$:u32", "cvt.sat.$.u32 d, a;"},
    {"s8 u8 s16 u16", "b32:b32", "cvt.<s32,u32>.$ d, a;"},
    {"s8 u8 s16 u16", "b32:b32", "cvt.$.s32 d, a;"},
    {"s32 u32 s64", "$:f32", "cvt.<rmi,rpi>.ftz.$.f32 d, a;"},
    {"s16 u16 s32 u32 s64 u64", "$:bf16", "cvt.<rni,rzi>.$.bf16 d, a;"},
    {"s16 u16", "b32:s32 s32", "cvt.pack.sat.$.s32 d, a, b;"},
    {"s8 u8", "b32:s32 s32 b32", "cvt.pack.sat.$.s32.b32 d, a, b, c;"},
  });
  return family("convert_to_integer", rows);
}

Family convert_float() {
  const std::string integers = "s8 u8 s16 u16 s32 u32 s64 u64";
  return family("convert_to_float", {
    {integers, "f16:$", "cvt.<rn,rz,rm,rp>.f16.$ d, a;"},
    {integers, "f32:$", "cvt.<rn,rz,rm,rp>.f32.$ d, a;"},
    {integers, "f64:$", "cvt.<rn,rz,rm,rp>.f64.$ d, a;"},
    {kIntegers, "bf16:$", "cvt.<rn,rz>.bf16.$ d, a;"},
    {"f32", "$:s32", "cvt.rn.sat.$.s32 d, a;"},
    {"f16 bf16 f32 f64", "$:$", "cvt.<rni,rzi,rmi,rpi>.$.$ d, a;"},
    {"f32", "$:$", "cvt<.ftz,.sat,.ftz.sat,.rmi.ftz,.rpi.ftz,.rni.sat>.$.$ d, a;"},
    {"f16 f64", "$:$", "cvt.sat.$.$ d, a;"},
    {"f16 bf16", "f32:$", "cvt<,.ftz>.f32.$ d, a;"},
    {"f16 bf16 f32", "f64:$", "cvt.f64.$ d, a;"},
    {"f32", "f64:$", "cvt.ftz.f64.$ d, a;"},
    {"f16 bf16 f32", "$:f64", "cvt.<rn,rz,rm,rp>.$.f64 d, a;"},
    {"f32", "$:f64", "cvt.<rn,rp>.<ftz,sat>.$.f64 d, a;"},
    {"f16 bf16", "$:f32", "cvt.<rn,rz,rm,rp,rp.ftz,rn.relu,rn.satfinite>.$.f32 d, a;"},
    {"f16", "bf16:$", "cvt.rn.bf16.$ d, a;"},
    {"bf16", "f16:$", "cvt.rn.f16.$ d, a;"},
    {"f16x2 bf16x2", "$:f32 f32", "cvt.<rn,rz><,.relu,.satfinite>.$.f32 d, a, b;"},
    {"e4m3x2 e5m2x2", "b16:f32 f32", "cvt.rn.satfinite<,.relu>.$.f32 d, a, b;"},
    {"e4m3x2 e5m2x2", "b16:f16x2", "cvt.rn.satfinite.$.f16x2 d, a;"},
    {"e4m3x2 e5m2x2", "f16x2:b16", "cvt.rn.f16x2.$ d, a;"},
  });
}

Family memory() {
  const std::string spaces = "global shared local";
  const std::string copy = "st.global.v2.b64 [global], {a, b}; cp.async.ca.shared.global [shared], [global], ";
  const std::string read = " ld.shared.v2.b64 {d, q}, [shared];";
  return family("memory", {
    {spaces, "b64:b64", "st.$.b64 [$], a; ld.$.<s8,u8,s16,u16,s32,u32> d, [$+4];"},
    {spaces, "b32:b64", "st.$.b64 [$], a; ld.$.<s8,u8,s16,u16,f32> d, [$+4];"},
    {spaces, "b64:b64", "st.$.<b8,b16,b32> [$+4], a; ld.$.b64 d, [$];"},
    {spaces, "b64 b64:b32 b32 b32 b32", "st.$.v4.b32 [$+16], {a, b, c, e}; ld.$.v2.b64 {d, q}, [$+16];"},
    {spaces, "b16 b16:b64 b64", "st.$.v2.b64 [$], {a, b}; ld.$.v4.<s8,u8,u16> {d, _, _, q}, [$+8];"},
    {spaces, "b64 b64:b64", "cvta.$.u64 x, $; st.b64 [x+8], a; ld.$.b64 d, [$+8]; cvta.to.$.u64 y, x; ld.$.b64 q, [y+8];"},
    {spaces, "pred:b32", "cvta.$.u64 x, $; isspacep.<global,shared,local> d, x;"},
    {"global shared", "b32:b32", "add.u64 x, $, 8; st.<volatile,relaxed.gpu,release.cta>.$.b32 [x+-4], a; fence.sc.gpu; ld.<volatile,acquire.sys>.$.b32 d, [$+4];"},
    {"global", "b32:b32", "st.$.<wb,cg,cs,wt>.b32 [$], a; membar.gl; prefetch.$.L2 [$]; ld.$.<ca,lu,L1::evict_last>.b32 d, [$];"},
    {"4 8 16", "b64 b64:b64 b64", copy + "$; cp.async.wait_all;" + read},
    {"3 16", "b64 b64:b64 b64", copy + "16, $; cp.async.commit_group; cp.async.wait_group 0;" + read},
  });
}

Family atomic() {
  std::vector<Row> rows;
  for (const std::string space : {"global", "shared"}) {
    // d is what the instruction returns, and q is what it leaves.
    const auto add = [&](const char* types, const std::string& size, const std::string& operation, const char* operands) {
      std::ostringstream code;
      code << "st." << space << "." << size << " [" << space << "], a; ";
      code << "atom." << space << "." << operation << ".$ d, [" << space << "]" << operands;
      code << "; ld." << space << "." << size << " q, [" << space << "];";
      rows.push_back({types, "$ $:$ $ $", code.str()});
    };
    add("s32 u32", "b32", "<add,min,max>", ", b");
    add("s64 u64", "b64", "<min,max>", ", b");
    add("u64 f64", "b64", "add", ", b");
    add("u32", "b32", "<inc,dec>", ", b");
    add("f32", "b32", "add", ", b");
    add("f16 bf16", "b16", "add.noftz", ", b");
    add("f16x2 bf16x2", "b32", "add.noftz", ", b");
    add("b32", "b32", "<and,or,xor,exch>", ", b");
    add("b64", "b64", "<and,or,xor,exch>", ", b");
    for (const char* size : {"b16", "b32", "b64"}) add(size, size, "cas", ", b, c");
  }
  rows.push_back({"u32", "$:$ $", "st.b32 [global], a; red<,.release.gpu>.<add,max,inc>.$ [global], b; ld.b32 d, [global];"});
  return family("atomic", rows);
}

Family warp() {
  // Splits the warp by c. Each side gets its own lanes in u, and a lane among them in t.
  const std::string split_warp =
      "vote.sync.ballot.b32 u, c, -1; @!c not.b32 u, u; bfind.u32 t, u; ";
  return family("warp", {
    {"b32", "$ pred:$ count", "shfl.sync.<up,down,bfly,idx>.$ d|q, a, b, <0,31,0x101f,0x1800,0x1c03>, -1;"},
    {"b32", "$:$ $", "mov.$ d, a; shfl.sync.idx.$ d, d, b, 31, -1;"},
    {"b32", "pred:$", "setp.ne.$ p, a, 1; vote.sync.<all,any,uni>.pred d, <,!>p, -1;"},
    {"b32", "$:pred", "vote.sync.ballot.$ d, <,!>a, -1;"},
    {"b32 b64", "b32:$", "match.any.sync.$ d, a, -1;"},
    {"b32", "$ pred:$", "setp.eq.$ p, a, 1; selp.$ t, 1, 2, p; match.all.sync.$ d|q, t, -1;"},
    {"s32 u32", "$:$", "redux.sync.<add,min,max>.$ d, a, -1;"},
    {"b32", "$:$", "redux.sync.<and,or,xor>.$ d, a, -1;"},
    {"b32", "$:$", "activemask.$ d;"},
    {"b32", "$:$", "mov.$ d, %<laneid,lanemask_eq,lanemask_lt,lanemask_le,lanemask_gt,lanemask_ge,tid.x,ntid.x,ctaid.x,nctaid.x,tid.y,nctaid.z>;"},
    {"b32", "$ pred:$", "elect.sync d|q, -1;"},
    {"b32", "$:$ $ pred", split_warp + "shfl.sync.idx.$ d, a, t, 31, u;"},
    {"b32", "$:$ $ pred", split_warp + "<match.any.sync.$,redux.sync.add.u32> d, a, u;"},
    {"b32", "$:$ pred pred", split_warp + "@c bra L; vote.sync.ballot.$ d, b, u; bra M; L: vote.sync.ballot.$ d, !b, u; M:"},
    {"b32", "$:$ $ pred", "@c bra L; shfl.sync.bfly.$ d, a, 1, 31, -1; bra M; L: shfl.sync.bfly.$ d, b, 1, 31, -1; M:"},
    {"b32", "$:$ $ pred", "@c bra L; st.shared.$ [shared], a; bar.warp.sync -1; bra M; L: st.shared.$ [shared], b; bar.warp.sync -1; M: xor.b64 x, shared, 32; ld.shared.$ d, [x];"},
    {"b32", "$:$ $", "and.$ t, a, 7; L: add.u32 d, d, b; sub.s32 t, t, 1; setp.gt.s32 p, t, 0; @p bra L; redux.sync.xor.$ d, d, -1;"},
    {"b32", "$:$", "rem.u32 t, a, 3; T: .branchtargets L, M, N; brx.idx t, T; L: add.u32 d, d, 1; M: add.u32 d, d, 2; N: add.u32 d, d, 4;"},
  });
}

Family barrier() {
  const std::string neighbour = " mov.u32 t, %tid.x; xor.b32 t, t, 32; mov.u64 x, shared_bytes; mad.wide.u32 x, t, 32, x; ld.shared.b32 d, [x];";
  return family("barrier", {
    {"b32", "$:$", "st.shared.$ [shared], a; <bar.sync 0,barrier.sync 3,bar.cta.sync 1,barrier.sync.aligned 15>;" + neighbour},
    {"b32", "$:$", "st.shared.$ [shared], a; shr.u32 t, warp, 1; add.u32 t, t, 1; bar.sync t, 64;" + neighbour},
    {"b32", "$:$ pred", "st.shared.$ [shared], a; @b bra L; barrier.sync 0; bra M; L: barrier.sync 0; M:" + neighbour},
    {"b32", "$:$", "st.shared.$ [shared], a; and.$ t, warp, 1; setp.eq.$ p, t, 0; @p bra L; bar.arrive 1, 128; bra M; L: bar.sync 1, 128;" + neighbour + " M:"},
    {"u32", "$:pred", "<bar,barrier>.red.popc.$ d, 0, <,!>a;"},
    {"b32", "pred:$", "setp.ne.$ p, a, 1; bar.red.<and,or>.pred d, 0, <,!>p;"},
    {"b64", "pred pred:b32", "mbarrier.init.shared.$ [shared], 2; mbarrier.arrive.shared.$ x, [shared]; mbarrier.test_wait.shared.$ d, [shared], x; mbarrier.<arrive,arrive_drop>.shared.$ _, [shared]; mbarrier.<test_wait,try_wait>.shared.$ q, [shared], x;"},
    {"b64", "pred u32:b32", "mbarrier.init.shared.$ [shared], 5; mbarrier.arrive.noComplete.shared.$ x, [shared], 2; mbarrier.pending_count.$ q, x; mbarrier.test_wait.parity.shared.$ d, [shared], <0,1>;"},
  });
}
// clang-format on

}  // namespace

const std::vector<Family>& families() {
  static const std::vector<Family> all = {integer(), bits(),        video(),           compare(),       floating(),
                                          half(),    approximate(), convert_integer(), convert_float(), memory(),
                                          atomic(),  warp(),        barrier()};
  return all;
}

}  // namespace ptx_test
