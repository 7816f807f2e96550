#include "core/hub/checksum.h"

#include <openssl/evp.h>

#include <array>
#include <memory>
#include <span>

#include "core/base/text.h"

namespace calotype {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

void expect_hashing(int result) {
  if (result != 1) throw std::runtime_error("OpenSSL cannot compute the checksum of a download");
}

}  // namespace

bool is_hash(std::string_view text, HubHash kind) {
  return text.size() == (kind == HubHash::GitSha1 ? 40 : 64) &&
         text.find_first_not_of(kHexDigits) == std::string_view::npos;
}

std::string hub_hash(const File& file, HubHash kind) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  expect_hashing(
      EVP_DigestInit_ex(context.get(), kind == HubHash::GitSha1 ? EVP_sha1() : EVP_sha256(), nullptr));
  const auto add = [&](const std::string& bytes) {
    expect_hashing(EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()));
  };
  constexpr size_t kPiece = size_t{1} << 20;
  const uint64_t size = file.size();
  if (kind == HubHash::GitSha1) add(cat("blob ", size, '\0'));
  for (uint64_t at = 0; at < size; at += kPiece) add(file.read_at(at, kPiece));

  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  expect_hashing(EVP_DigestFinal_ex(context.get(), digest.data(), &length));
  std::string text;
  for (const unsigned char byte : std::span(digest).first(length)) {
    text += {kHexDigits[byte >> 4], kHexDigits[byte & 15]};
  }
  return text;
}

}  // namespace calotype
