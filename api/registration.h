// `slidemill register`: aligns the serial sections of each block, and writes a manifest for a run.
#pragma once

#include "api/job.h"
#include "core/units.h"

namespace slidemill {

struct RegistrationOptions {
  std::string manifest;  // with the column `block`
  ListingOptions listing;
  std::string out;
  std::optional<int> threads;
};

struct RegisteredSlide {
  std::string id;
  std::string reference;
  bool has_failed = false;
  std::string message;
  std::optional<double> error_um;
};

// A slide that fails is no error. The same call goes on where a stopped one was. Throws UsageError and OutputError.
std::vector<RegisteredSlide> RegisterSections(const RegistrationOptions& options, const log::Sink& on_message = {});

// Takes positions in level-0 pixels through a section's ID.transform.json. Throws SlideError.
enum class Towards : uint8_t { kReference, kSection };
std::vector<Level0Position> ApplyTransform(const std::string& file, Towards towards,
                                           std::vector<Level0Position> positions);

}  // namespace slidemill
