#include "auth/crypto.h"

#include <sodium.h>

#include <array>

#include "common/error.h"

namespace beacon {
namespace {

// OWASP's least costs for Argon2id.
constexpr size_t kPasses = 2;
constexpr size_t kHashMemory = size_t{19} << 20;
constexpr size_t kNonceBytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr size_t kTagBytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;
static_assert(kKeyBytes == crypto_aead_xchacha20poly1305_ietf_KEYBYTES);

void Initialize() {
  static const int status = sodium_init();
  if (status < 0) throw Error("cannot start libsodium");
}

const unsigned char* BytesOf(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* RoomIn(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string HashPassword(std::string_view password) {
  Initialize();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str_alg(hash.data(), password.data(), password.size(), kPasses, kHashMemory,
                            crypto_pwhash_ALG_ARGON2ID13) != 0)
    throw Error("out of memory while hashing a password");
  return hash.data();
}

bool IsPasswordOf(const std::string& hash, std::string_view password) {
  Initialize();
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

std::string RandomKey() {
  Initialize();
  std::string key(kKeyBytes, '\0');
  randombytes_buf(key.data(), key.size());
  return key;
}

std::string Seal(const std::string& key, std::string_view label, std::string_view text) {
  Initialize();
  std::string sealed(kNonceBytes + text.size() + kTagBytes, '\0');
  randombytes_buf(sealed.data(), kNonceBytes);
  crypto_aead_xchacha20poly1305_ietf_encrypt(RoomIn(sealed) + kNonceBytes, nullptr, BytesOf(text), text.size(),
                                             BytesOf(label), label.size(), nullptr, BytesOf(sealed), BytesOf(key));
  return sealed;
}

std::optional<std::string> Unseal(const std::string& key, std::string_view label, std::string_view sealed) {
  Initialize();
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  std::string text(sealed.size() - kNonceBytes - kTagBytes, '\0');
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(RoomIn(text), nullptr, nullptr, BytesOf(sealed) + kNonceBytes,
                                                 sealed.size() - kNonceBytes, BytesOf(label), label.size(),
                                                 BytesOf(sealed), BytesOf(key)) != 0)
    return std::nullopt;
  return text;
}

std::string KeyedHash(const std::string& key, std::string_view text) {
  std::array<unsigned char, crypto_generichash_BYTES> hash{};
  crypto_generichash(hash.data(), hash.size(), BytesOf(text), text.size(), BytesOf(key), key.size());
  std::array<char, (2 * crypto_generichash_BYTES) + 1> digits{};
  return sodium_bin2hex(digits.data(), digits.size(), hash.data(), hash.size());
}

bool AreSame(std::string_view a, std::string_view b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string ToBase64(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(text.data(), text.size(), BytesOf(bytes), bytes.size(), sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();
  return text;
}

std::optional<std::string> FromBase64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes(text.size(), '\0');
  size_t size = 0;
  if (sodium_base642bin(RoomIn(bytes), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr,
                        sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
    return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace beacon
