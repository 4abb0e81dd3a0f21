// Answers the page's requests. They name a run by its number and a slide by its id, and never a file.
#pragma once

#include <list>
#include <mutex>

#include "viewer/http/module.h"
#include "viewer/shown_slide.h"
#include "viewer/teacher.h"

namespace slidemill {

// Any threads may call it at once.
class Routes {
 public:
  // Throws UsageError if one is no output folder.
  explicit Routes(std::vector<std::string> outs);

  // Throws the errors of core/error.h.
  HttpResponse Answer(const HttpRequest& request);

 private:
  // A slide is opened again once its summary has changed.
  struct Key {
    Path folder;
    std::filesystem::file_time_type finished;

    bool operator==(const Key&) const = default;
  };

  Json DescribeRuns();
  std::shared_ptr<const ShownFolder> FolderOf(const HttpRequest& request);
  std::shared_ptr<ShownSlide> SlideOf(const HttpRequest& request);
  HttpResponse AnswerAboutRun(const std::string& route, const HttpRequest& request);
  HttpResponse AnswerAboutSlide(const std::string& route, const HttpRequest& request);
  Coloring ColoringFor(const ShownSlide& slide, const HttpRequest& request);

  std::vector<std::string> outs_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const ShownFolder>> folders_;
  std::list<std::pair<Key, std::shared_ptr<ShownSlide>>> recent_;

  // The next three are of the first run, the only one that can be drawn on.
  Teacher teacher_;
  std::mutex acting_;
  std::string latest_run_;  // which the corrections have made
};

}  // namespace slidemill
