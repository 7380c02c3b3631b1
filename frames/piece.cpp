#include "frames/piece.h"

#include <cstring>

namespace cudart_lite_impl {

void Piece::reserve_for(const Piece& other) {
  const size_t needed = commands.size() + other.commands.size();
  if (commands.capacity() < needed) commands.reserve(2 * needed);
  reserve_arguments(other.arguments_used_);
}

void Piece::append(const Piece& other) {
  for (const Command& command : other.commands) {
    KernelCall call = *std::get_if<KernelCall>(&command);
    const std::span<const std::byte> arguments = other.arguments_of(call);
    call.arguments = add_arguments(call.arguments.size);
    std::ranges::copy(arguments, arguments_at(call.arguments).begin());
    commands.emplace_back(call);
  }
}

// append() has laid out the arguments in the commands' order.
void Piece::drop_first(size_t count) {
  commands.erase(commands.begin(), commands.begin() + static_cast<ptrdiff_t>(count));
  if (commands.empty()) return clear();
  const uint32_t dropped = std::get_if<KernelCall>(&commands.front())->arguments.offset;
  for (Command& command : commands) std::get_if<KernelCall>(&command)->arguments.offset -= dropped;
  if (dropped == 0) return;
  arguments_used_ -= dropped;
  memmove(arguments_.data(), arguments_.data() + dropped, arguments_used_);
  memset(arguments_.data() + arguments_used_, 0, dropped);
}

}  // namespace cudart_lite_impl
