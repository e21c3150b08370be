#pragma once

#include <optional>
#include <string>
#include <string_view>

// What we use of libsodium. Thread-safe.
namespace beacon {

// Argon2id, with a new salt and its costs in the text.
std::string HashPassword(std::string_view password);
bool IsPasswordOf(const std::string& hash, std::string_view password);

inline constexpr size_t kKeyBytes = 32;
std::string RandomKey();

// XChaCha20-Poly1305, after a new nonce. It opens only with the same `key`, of kKeyBytes, and the same `label`.
std::string Seal(const std::string& key, std::string_view label, std::string_view text);
std::optional<std::string> Unseal(const std::string& key, std::string_view label, std::string_view sealed);

// In hexadecimal. Only who has `key`, which is a RandomKey, can make it.
std::string KeyedHash(const std::string& key, std::string_view text);

// In a time that does not tell where they differ.
bool AreSame(std::string_view a, std::string_view b);

std::string ToBase64(std::string_view bytes);
// The padding may be missing.
std::optional<std::string> FromBase64(std::string_view text);

}  // namespace beacon
