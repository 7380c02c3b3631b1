#include "scene/carry_variables.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/log.h"
#include "scene/counterparts.h"
#include "scene/moved_addresses.h"
#include "scene/variables.h"

namespace cudart_lite_impl {
namespace {

// A variable's bytes, padded with zeros. An address is one aligned word.
using Words = std::vector<uint64_t>;

cudaError_t read_words(CUdeviceptr address, size_t bytes, Words& words) {
  words.assign((bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t), 0);
  return cu::MemcpyDtoH(words.data(), address, bytes);
}

cudaError_t find_address(PristineCopy& copy, const std::string& name, CUdeviceptr& address) {
  Resolved variable;
  variable.kind = cudartLiteSymbolVariable;
  TRY(copy.look_up(name, variable));
  address = variable.address;
  return cudaSuccess;
}

// 0 for what is in no allocation, as code is.
cudaError_t size_of_allocation(uint64_t address, size_t& bytes) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
  void* value = &bytes;
  bytes = 0;
  return cu::PointerGetAttributes(1, &attribute, &value, address);
}

cudaError_t starts_allocation(uint64_t address, bool& starts) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_RANGE_START_ADDR;
  CUdeviceptr start = 0;
  void* value = &start;
  TRY(cu::PointerGetAttributes(1, &attribute, &value, address));
  starts = start == address;
  return cudaSuccess;
}

cudaError_t read_text(const ImageVariable& literal, std::string& text) {
  text.resize(literal.bytes);
  return cu::MemcpyDtoH(text.data(), literal.address, literal.bytes);
}

// Without -rdc, a function's address is its offset in a table, which moves when functions come or go. It cannot be
// told from a small number, but a number that is mistaken for one only takes the programmer's edit.
bool may_be_table_offset(uint64_t old, uint64_t fresh) {
  constexpr uint64_t kLargestTable = 1 << 16;
  return old != 0 && old < kLargestTable && old % 8 == 0 && fresh != 0 && fresh % 8 == 0;
}

// A word whose initialiser is an address. It differs from load to load, so no pristine copy shows its old value.
struct AddressWord {
  enum class State { kUnchanged, kChanged, kFunction };
  size_t index;
  State state;
};

// A variable that has the same name and size in both codes.
struct Carried {
  const ImageVariable* old;
  CUdeviceptr fresh;
  CUdeviceptr pristine;
  std::vector<AddressWord> addresses;
};

class VariableCarrier {
 public:
  VariableCarrier(ContextId context, const Source& source, PristineCopy& pristine)
      : pristine_(pristine), second_pristine_(source, context) {}

  // For each old variable. `fresh` is null if the new code lacks it.
  cudaError_t add(const ImageVariable& old, const ImageVariable* fresh) {
    CUdeviceptr pristine = 0;
    TRY(find_address(pristine_, old.name, pristine));
    pristine_to_live_.add(pristine, old.bytes, old.address);
    old_memory_.add(old.address, old.bytes, old.address);
    if (fresh == nullptr) return cudaSuccess;
    moved_.add(old.address, std::min(old.bytes, fresh->bytes), fresh->address);
    if (old.bytes == fresh->bytes && old.bytes != 0) carried_.push_back({&old, fresh->address, pristine, {}});
    return cudaSuccess;
  }

  // A literal is known by its text, which is read only once a pointer to one needs moving.
  cudaError_t add_literals(std::span<const ImageVariable> old, std::span<const ImageVariable> fresh) {
    old_literals_ = old;
    fresh_literals_ = fresh;
    for (const ImageVariable& literal : old) {
      CUdeviceptr pristine = 0;
      TRY(find_address(pristine_, literal.name, pristine));
      pristine_to_live_.add(pristine, literal.bytes, literal.address);
      old_memory_.add(literal.address, literal.bytes, literal.address);
    }
    return cudaSuccess;
  }

  bool needs_old_code() const { return needs_old_code_; }

  cudaError_t carry_all() {
    for (Carried& variable : carried_) TRY(find_address_words(variable));
    code_distance_ = distance_between_loads(functions_);
    for (const FunctionSlot& slot : functions_) {
      if (code_distance_ && slot.fresh != 0) moved_.add(slot.pristine + *code_distance_, 0, slot.fresh);
    }
    for (const Carried& variable : carried_) TRY(carry(variable));
    return cudaSuccess;
  }

 private:
  cudaError_t read(const Carried& variable) {
    TRY(read_words(variable.old->address, variable.old->bytes, live_));
    TRY(read_words(variable.pristine, variable.old->bytes, initial_));
    return read_words(variable.fresh, variable.old->bytes, fresh_);
  }

  // They are the words in which two pristine copies differ. Most images need no second one.
  cudaError_t find_address_words(Carried& variable) {
    if (variable.old->bytes < sizeof(uint64_t)) return cudaSuccess;
    TRY(read_words(variable.pristine, variable.old->bytes, initial_));
    if (std::ranges::count(initial_, 0) == std::ssize(initial_)) return cudaSuccess;
    TRY(read(variable));
    Words second;
    for (size_t i = 0; i < live_.size(); ++i) {
      if (live_[i] == initial_[i] || initial_[i] == 0) continue;
      if (second.empty()) {
        CUdeviceptr address = 0;
        TRY(find_address(second_pristine_, variable.old->name, address));
        TRY(read_words(address, variable.old->bytes, second));
      }
      if (second[i] == initial_[i]) continue;
      AddressWord& word = variable.addresses.emplace_back(AddressWord{i, AddressWord::State::kChanged});
      TRY(judge(word));
      if (word.state == AddressWord::State::kFunction) functions_.push_back({live_[i], initial_[i], fresh_[i]});
    }
    return cudaSuccess;
  }

  // A function, or a literal that the driver does not name, is known only by the allocation around it.
  cudaError_t judge(AddressWord& word) const {
    constexpr int kAddressBits = 57;
    const uint64_t live = live_[word.index];
    if (const std::optional<uint64_t> initial = pristine_to_live_.find(initial_[word.index])) {
      if (live == *initial) word.state = AddressWord::State::kUnchanged;
      return cudaSuccess;
    }
    if (live == 0 || live >> kAddressBits != 0 || old_memory_.find(live)) return cudaSuccess;
    size_t live_bytes = 0;
    size_t initial_bytes = 0;
    TRY(size_of_allocation(live, live_bytes));
    TRY(size_of_allocation(initial_[word.index], initial_bytes));
    if (live_bytes == initial_bytes)
      word.state = live_bytes == 0 ? AddressWord::State::kFunction : AddressWord::State::kUnchanged;
    return cudaSuccess;
  }

  // Marks the addresses that the program has left alone, by giving them their new value on all sides.
  void settle_addresses(const Carried& variable) {
    bool is_unsure = false;
    for (const auto& [i, state] : variable.addresses) {
      if (state == AddressWord::State::kChanged) continue;
      if (state == AddressWord::State::kFunction && live_[i] - initial_[i] != code_distance_) {
        if (moved_.find(live_[i])) continue;
        is_unsure = true;
      }
      live_[i] = initial_[i] = fresh_[i];
    }
    if (!is_unsure) return;
    log(cudartLiteLogWarning, "a reload cannot tell which function %.400s held, and has put back its initialiser's",
        name_in_source(variable.old->name).c_str());
  }

  cudaError_t pair_literals() {
    if (old_literals_.empty()) return cudaSuccess;
    std::map<std::string, CUdeviceptr> by_text;
    std::string text;
    for (const ImageVariable& literal : fresh_literals_) {
      TRY(read_text(literal, text));
      by_text.emplace(text, literal.address);
    }
    for (const ImageVariable& literal : std::exchange(old_literals_, {})) {
      TRY(read_text(literal, text));
      if (const auto found = by_text.find(text); found != by_text.end())
        moved_.add(literal.address, literal.bytes, found->second);
    }
    return cudaSuccess;
  }

  // The end of one thing may be the start of another, which is then meant.
  cudaError_t move_address(uint64_t& word) {
    if (!moved_.holds(word)) {
      if (!old_memory_.find(word)) return cudaSuccess;
      bool is_other_memory = false;
      if (!old_memory_.holds(word)) TRY(starts_allocation(word, is_other_memory));
      if (is_other_memory) return cudaSuccess;
      TRY(pair_literals());
    }
    const std::optional<uint64_t> fresh = moved_.find(word);
    if (fresh && (moved_.holds(word) || !old_memory_.holds(word))) {
      word = *fresh;
    } else {
      needs_old_code_ = true;
    }
    return cudaSuccess;
  }

  cudaError_t carry(const Carried& variable) {
    TRY(read(variable));
    settle_addresses(variable);
    if (live_ == initial_) return cudaSuccess;
    for (size_t i = 0; i < live_.size(); ++i) {
      if (live_[i] != initial_[i]) {
        TRY(move_address(live_[i]));
      } else if (may_be_table_offset(initial_[i], fresh_[i]) && (i + 1) * sizeof(uint64_t) <= variable.old->bytes) {
        live_[i] = fresh_[i];
      }
    }
    return cu::MemcpyHtoD(variable.fresh, live_.data(), variable.old->bytes);
  }

  PristineCopy& pristine_;
  PristineCopy second_pristine_;
  std::vector<Carried> carried_;
  std::vector<FunctionSlot> functions_;
  std::optional<uint64_t> code_distance_;
  MovedAddresses pristine_to_live_;
  MovedAddresses old_memory_;  // all variables and literals, in their places
  MovedAddresses moved_;
  std::span<const ImageVariable> old_literals_;  // until they are paired
  std::span<const ImageVariable> fresh_literals_;
  bool needs_old_code_ = false;
  // The variable at hand.
  Words live_;
  Words initial_;
  Words fresh_;
};

cudaError_t fail_compressed(const char* hidden) {
  return fail(
      cudaErrorNotSupported,
      "compressed code hides %.400s, and neither libzstd nor liblz4 here unpacks it; build with nvcc --no-compress",
      hidden);
}

// Code that hides its names may still have the other side's, unless they hold a file's id.
cudaError_t add_hidden_variables(CUmodule module, ImageVariables& hidden, const ImageVariables& other) {
  if (hidden.is_complete) return cudaSuccess;
  const size_t known = hidden.all.size();
  for (ImageVariable variable : other.all) {
    if (std::ranges::binary_search(std::span(hidden.all).first(known), variable.name, {}, &ImageVariable::name))
      continue;
    const cudaError_t error = cu::ModuleGetGlobal(&variable.address, &variable.bytes, module, variable.name.c_str());
    if (error == cudaErrorSymbolNotFound) continue;
    TRY(error);
    hidden.all.push_back(std::move(variable));
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t carry_variables(ContextId context, const LoadedSource& old, const LoadedSource& fresh,
                            PristineCopy& pristine, bool& needs_old_code) {
  ImageVariables before;
  ImageVariables after;
  std::vector<ImageVariable> old_literals;
  std::vector<ImageVariable> fresh_literals;
  TRY(find_variables(old.module, old.source, before, &old_literals));
  TRY(find_variables(fresh.module, fresh.source, after, &fresh_literals));
  if (!before.is_complete && !after.is_complete && old.source.registered == kNoImage)
    return fail_compressed("the variables");
  TRY(add_hidden_variables(old.module, before, after));
  TRY(add_hidden_variables(fresh.module, after, before));

  std::vector<size_t> counterparts;
  TRY(find_counterparts(names_of(before.all), names_of(after.all), counterparts));
  VariableCarrier carrier(context, old.source, pristine);
  for (size_t i = 0; i < before.all.size(); ++i) {
    const ImageVariable& variable = before.all[i];
    const bool is_lost = counterparts[i] == kNoCounterpart;
    if (is_lost && !after.is_complete && has_file_id(variable.name))
      return fail_compressed(name_in_source(variable.name).c_str());
    TRY(carrier.add(variable, is_lost ? nullptr : &after.all[counterparts[i]]));
  }
  TRY(carrier.add_literals(old_literals, fresh_literals));
  TRY(carrier.carry_all());
  needs_old_code = carrier.needs_old_code();
  return cudaSuccess;
}

}  // namespace cudart_lite_impl
