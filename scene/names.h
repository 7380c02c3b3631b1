// Matching the names that people write against the names that compilers make.
#pragma once

#include <string>
#include <string_view>

namespace cudart_lite_impl {

// Better matches compare greater.
enum class NameMatch { kNone, kPartial, kQualified, kExact };

// `wanted` may leave out the return type, leading namespaces, template arguments and parameters. Spaces do not count.
NameMatch match_name(std::string_view wanted, const char* mangled);

// "void a::b<int>(float*)" gives "a::b<int>".
std::string without_signature(std::string_view plain);

// The mangled name of a variable, such as "_ZN2ns1xE" for "ns::x". Anything without "::" comes back as it is.
std::string mangle_variable(std::string_view plain);

}  // namespace cudart_lite_impl
