#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace beacon {

// Gives the next bytes of a file: how many, and 0 only at its end.
using TextStream = std::function<size_t(std::span<char> out)>;

// Appends `size` bytes to `text`, or fewer at the end. False if it has reached the end.
bool AppendFrom(const TextStream& stream, size_t size, std::string& text);

// `start`, and then `rest`.
TextStream Prefixed(std::string start, TextStream rest);

// As UTF-8. `encoding` is any name that ICU knows.
TextStream Transcoded(TextStream stream, const std::string& encoding);

}  // namespace beacon
