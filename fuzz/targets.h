#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

// Each target gives some bytes to one parser. An Error is a right answer; anything else that goes wrong is a finding.
// The programs lie apart from the modules, so no input can make them load the code that reaches a network.
namespace beacon::fuzz {

using Files = std::map<std::string, std::string_view>;

// An input holds files, each after a line "@@file NAME".
Files FilesOf(std::string_view input);

void ReadArrays(std::string_view format, const Files& files);
void RunQuery(const std::string& sql, const Files& files);
void RunStatement(std::string_view text);

}  // namespace beacon::fuzz

// The variable BEACON_FUZZ_TARGET names the target.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
