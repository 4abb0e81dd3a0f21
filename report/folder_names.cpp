#include "report/folder_names.h"

namespace slidemill {
namespace {

constexpr std::string_view kSlashes = "/\\";  // A manifest from Windows has backslashes.

}  // namespace

FolderNames::FolderNames(const JobFolder& out, const Cohort& cohort, const Json& record) {
  for (const Path& path : {out.path, std::filesystem::absolute(out.path)}) AddFoldersOf(path.native());
  for (const SlideInput& slide : cohort.slides) {
    for (const std::string* path :
         {&slide.path, &slide.file, &slide.roi, &slide.labels, &slide.objects, &slide.earlier})
      AddFoldersOf(*path);
  }
  for (const std::string word : record.value("command", Json::array())) {
    if (!word.starts_with("--")) AddFoldersOf(word);
    AddFoldersOf(word.substr(word.find('=') + 1));
  }
  for (const Json& setting : record.value("pipeline", Json::object()).flatten()) {
    if (setting.is_string()) AddFoldersOf(setting.get<std::string>());
  }
}

void FolderNames::AddFoldersOf(std::string_view path) {
  for (size_t slash = 0; (slash = path.find_first_of(kSlashes, slash)) != std::string_view::npos;)
    folders_.emplace(path.substr(0, ++slash));
}

// A path begins a word. The folders above a known one are known too, so it is followed from slash to slash.
std::string FolderNames::RemovedFrom(std::string_view text) const {
  std::string kept;
  while (!text.empty()) {
    size_t known = 0;
    if (kept.empty() || std::string_view(" \n\"'=(").find(kept.back()) != std::string_view::npos) {
      for (size_t slash = 0; (slash = text.find_first_of(kSlashes, known)) != std::string_view::npos &&
                             folders_.contains(text.substr(0, slash + 1));)
        known = slash + 1;
    }
    text.remove_prefix(known);
    kept += text.substr(0, 1);
    text.remove_prefix(std::min<size_t>(1, text.size()));
  }
  return kept;
}

}  // namespace slidemill
