#include "run/sanitizer_log.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool opens_with(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

// A record is a line of the tool's, with the first few of the indented ones below it.
std::vector<std::string> sanitizer_records(std::string_view log) {
  constexpr std::string_view kPrefix = "========= ";
  constexpr int kMostDetails = 4;
  std::vector<std::string> records;
  int details_left = 0;
  for (const std::string& whole : split(log, '\n')) {
    // The program's own lines can fall among the tool's.
    if (!whole.starts_with(trim(kPrefix))) continue;
    const std::string_view line =
        whole.starts_with(kPrefix) ? std::string_view(whole).substr(kPrefix.size()) : "";
    if (trim(line).empty()) {
      details_left = 0;
    } else if (!line.starts_with(' ')) {
      records.emplace_back(trim(line));
      details_left = kMostDetails;
    } else if (details_left-- > 0) {
      records.back().append(" ").append(trim(line));
    }
  }
  return records;
}

// A fault is at some address or instruction, also where the tool calls it a warning.
bool names_a_place(std::string_view record) {
  return mentions(record, {" at "}) && mentions(record, {"0x", "Race reported"});
}

// Of "ERROR SUMMARY: 2 errors" or "RACECHECK SUMMARY: 2 hazards displayed".
int summarised_count(std::string_view summary) {
  const std::string_view rest = trim(summary.substr(summary.find(':') + 1));
  int count = 0;
  std::from_chars(rest.data(), rest.data() + rest.size(), count);
  return count;
}

}  // namespace

SanitizerLog read_sanitizer_log(std::string_view log) {
  SanitizerLog read;
  std::string unknown;
  int unexplained = 0;  // of the errors that the tool counted
  for (const std::string& record : sanitizer_records(log)) {
    if (mentions(record, {"Device not supported", "Failed to initialize"}) ||
        opens_with(record, {"Error: No attachable process", "Error: Could not connect"})) {
      throw MachineError(fmt::format("compute-sanitizer cannot run here: {}", record));
    }
    if (opens_with(record, {"ERROR SUMMARY: ", "RACECHECK SUMMARY: "}))
      unexplained += summarised_count(record);
    if (mentions(record, {" SUMMARY: "}) ||
        opens_with(record, {"COMPUTE-SANITIZER", "Target application", "Error: Target application",
                            "Error: process didn't terminate"})) {
      continue;
    }
    const bool about_itself = opens_with(record, {"Internal Sanitizer ", "CUDA API "});
    if (!about_itself && names_a_place(record)) {
      if (read.finding.empty()) read.finding = record;
      continue;
    }
    if (about_itself && mentions(record, {" Error: "})) --unexplained;
    if (unknown.empty() && !about_itself && !lower_case(record).starts_with("warning"))
      unknown = record;
    if (std::ranges::count(read.notices, record) == 0) read.notices.push_back(record);
  }
  // A fault in words that are new to us must not pass.
  if (read.finding.empty() && unexplained > 0) {
    read.finding = unknown;
    std::erase(read.notices, unknown);
  }
  return read;
}

}  // namespace assay
