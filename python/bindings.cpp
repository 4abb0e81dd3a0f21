// slidemill._core, which is api/ as Python sees it. python/slidemill/ makes that pleasant to use.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <cmath>

#include "api/slidemill.h"
#include "core/csv_cell.h"
#include "input/trial_open.h"
#include "objects/wkb.h"
#include "ops/models/python_process.h"

namespace nb = nanobind;

// A file's name need not be UTF-8, so texts cross as Python's own functions for files pass them.
template <>
struct nb::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle text, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto encoded = steal<bytes>(PyUnicode_EncodeFSDefault(text.ptr()));
    if (encoded.is_valid()) value.assign(encoded.c_str(), encoded.size());
    PyErr_Clear();
    return encoded.is_valid();
  }
  static handle from_cpp(const std::string& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text));
  }
};

namespace slidemill {
namespace {

using Texts = std::vector<std::string>;
template <class T>
using Array = nb::ndarray<nb::numpy, T>;

template <class T>
Array<T> ToArray(std::vector<T> values, std::initializer_list<size_t> shape) {
  auto* kept = new std::vector<T>(std::move(values));
  return Array<T>(kept->data(), shape,
                  nb::capsule(kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); }));
}

// Passes what the library reports to a Python object with the methods `message` and `progress`. The first exception
// that those raise, as Ctrl-C does, stops the work and is raised again when that has ended.
class Listener {
 public:
  explicit Listener(nb::handle target) : target_(target) {}

  void OnMessage(log::Level level, std::string_view text) {
    Call("message", static_cast<int>(level), std::string(text));
  }
  void OnProgress(const Progress& progress) {
    const int64_t done = progress.computed + progress.resumed + progress.dropped;
    Call("progress", done, done + std::llround(progress.TilesLeft()), progress.slides_ended, progress.slides);
  }
  log::Sink Sink() { return std::bind_front(&Listener::OnMessage, this); }

  bool has_raised() const { return has_raised_; }
  void RaiseAgain() const {
    if (has_raised_) std::rethrow_exception(raised_);
  }

 private:
  template <class... Args>
  void Call(const char* method, const Args&... args) {
    const nb::gil_scoped_acquire python;
    try {
      target_.attr(method)(args...);
    } catch (const nb::python_error&) {
      if (!raised_) raised_ = std::current_exception();
      has_raised_ = true;
    }
  }

  nb::handle target_;
  std::exception_ptr raised_;
  std::atomic<bool> has_raised_ = false;
};

// Gives the reason for which the job has stopped early, or nothing.
std::optional<std::string> RunJobForPython(const JobOptions& options, nb::handle target) {
  Listener listener(target);
  const JobStatus status =
      RunJob(options,
             {.on_message = listener.Sink(),
              .on_progress = [&](const Progress& progress, double /*seconds*/) { listener.OnProgress(progress); },
              .stop_reason = [&] { return listener.has_raised() ? "Python has interrupted it" : ""; }})
          .status;
  listener.OnProgress(status.progress);
  listener.RaiseAgain();
  return status.state == "done" ? std::nullopt : std::optional(status.stop_reason);
}

using Image = nb::ndarray<const uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;

// The first set of objects has an empty name.
std::map<std::string, std::unique_ptr<ObjectSource>> AnalyzeForPython(const std::string& pipeline, const Image& image,
                                                                      std::optional<double> mpp, const Texts& overrides,
                                                                      std::optional<int> threads, nb::handle target) {
  Listener listener(target);
  const log::Scope messages(listener.Sink());
  const auto on_progress = [&](const Progress& progress) {
    listener.OnProgress(progress);
    listener.RaiseAgain();
  };
  const auto side = [&](int axis) { return static_cast<int>(std::min<size_t>(image.shape(axis), INT32_MAX)); };
  Analysis analysis =
      AnalyzePixels({image.data(), {side(1), side(0)}, mpp}, {pipeline, overrides, threads, on_progress});
  for (const std::string& warning : analysis.warnings) log::Warning("{}", warning);
  listener.RaiseAgain();
  std::map<std::string, std::unique_ptr<ObjectSource>> sets;
  sets[""] = std::make_unique<ObjectsInMemory>(std::move(analysis.objects));
  for (auto& [name, objects] : analysis.further_sets)
    sets[name] = std::make_unique<ObjectsInMemory>(std::move(objects));
  return sets;
}

template <class Work>
auto WithoutPython(const Work& work) {
  const nb::gil_scoped_release others;
  return work();
}

// Each has its name, whether it is whole, the names of its classes if it has any, and its values.
nb::list ColumnsForPython(const ObjectSource& objects) {
  const Schema& schema = objects.schema();
  Batch all = WithoutPython([&] { return objects.ReadAll({Selection::All(schema).columns, false}); });
  all.columns.resize(schema.fields.size());
  nb::list columns;
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    std::optional<Texts> classes = field.HasNames() ? std::optional(Texts()) : std::nullopt;
    for (const ObjectClass& one : field.classes) classes->push_back(one.name);
    columns.append(nb::make_tuple(field.name, field.type == Field::Type::kWhole, classes,
                                  ToArray(std::move(all.columns[i]), {all.size()})));
  }
  return columns;
}

nb::list OutlinesForPython(const ObjectSource& objects) {
  const Texts outlines = WithoutPython([&] {
    Texts all;
    OutlineTracer tracer;
    objects.ForEachBatch({Selection::None(objects.schema()).columns, true}, [&](const Batch& batch) {
      for (size_t row = 0; row < batch.size(); ++row)
        AppendWkb(tracer.Trace(batch, row), objects.schema().scale, all.emplace_back());
    });
    return all;
  });
  nb::list list;
  for (const std::string& outline : outlines) list.append(nb::bytes(outline.data(), outline.size()));
  return list;
}

// A pixel of level 0 gets the id of the analysis pixel that holds its centre.
Array<uint32_t> LabelsForPython(const ObjectSource& objects) {
  const Scale& scale = objects.schema().scale;
  const size_t width = scale.level0.width;
  const auto edge = [&](int corner, int most) {
    return std::min(static_cast<int>(std::ceil(corner * scale.factor - 0.5)), most);
  };
  Selection selection = Selection::None(objects.schema());
  selection.shapes = selection.columns[Schema::kId] = true;
  std::vector<uint32_t> labels;
  const auto draw = [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      for (const Run& run : batch.RunsOf(row)) {
        const int x0 = edge(run.x0, scale.level0.width);
        const int x1 = edge(run.x1, scale.level0.width);
        for (int y = edge(run.y, scale.level0.height); y < edge(run.y + 1, scale.level0.height); ++y) {
          std::fill_n(labels.data() + y * width + x0, x1 - x0, static_cast<uint32_t>(batch.columns[Schema::kId][row]));
        }
      }
    }
  };
  WithoutPython([&] {
    labels.resize(scale.level0.Area());
    objects.ForEachBatch(selection, draw);
  });
  return ToArray(std::move(labels), {static_cast<size_t>(scale.level0.height), width});
}

std::string SummarizeForPython(const std::string& out, const Texts& by, const Texts& features,
                               std::optional<int> threads, const std::string& of, const Texts& across,
                               const std::optional<std::string>& with, nb::handle target) {
  Listener listener(target);
  std::string table = Summarize(out, {by, features, std::nullopt, threads, of, across, with}, listener.Sink());
  listener.RaiseAgain();
  return table;
}

// In the shape (channel, y, x).
Array<float> PixelsForPython(const SlideImage& image, int x0, int y0, int x1, int y1) {
  const Rect area = Rect{x0, y0, x1, y1}.Intersection(Rect::Of(image.size));
  if (area.empty()) throw UsageError("the area lies outside the image");
  return ToArray(WithoutPython([&] { return image.read(area); }),
                 {image.channels.empty() ? 3 : image.channels.size(), static_cast<size_t>(area.height()),
                  static_cast<size_t>(area.width())});
}

Array<double> TransformForPython(const std::string& file, bool is_to_reference,
                                 const nb::ndarray<const double, nb::shape<-1, 2>, nb::c_contig>& points) {
  std::vector<Level0Position> positions(points.shape(0));
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = {points(i, 0), points(i, 1)};
  std::vector<double> moved;
  for (const auto [x, y] : ApplyTransform(file, is_to_reference ? Towards::kReference : Towards::kSection, positions))
    moved.insert(moved.end(), {x, y});
  return ToArray(std::move(moved), {positions.size(), 2});
}

void RaiseInPython(const char* type, const Error& error) {
  PyErr_SetObject(nb::module_::import_("slidemill.errors").attr(type).ptr(), nb::cast(std::string(error.what())).ptr());
}

void TranslateError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    RaiseInPython("UsageError", error);
  } catch (const SlideError& error) {
    RaiseInPython("SlideError", error);
  } catch (const OutputError& error) {
    RaiseInPython("OutputError", error);
  }
}

void BindJobOptions(nb::module_& module) {
  nb::class_<ListingOptions>(module, "ListingOptions")
      .def_rw("mpp", &ListingOptions::mpp)
      .def_rw("series", &ListingOptions::series)
      .def_rw("with_", &ListingOptions::with)
      .def_rw("recursive", &ListingOptions::is_recursive);
  nb::class_<JobOptions>(module, "JobOptions")
      .def(nb::init<>())
      .def_rw("pipeline", &JobOptions::pipeline)
      .def_rw("inputs", &JobOptions::inputs)
      .def_rw("out", &JobOptions::out)
      .def_rw("write", &JobOptions::write)
      .def_rw("set", &JobOptions::overrides)
      .def_rw("devices", &JobOptions::devices)
      .def_rw("roi", &JobOptions::roi)
      .def_rw("labels", &JobOptions::labels)
      .def_rw("objects", &JobOptions::objects)
      .def_rw("corrections", &JobOptions::corrections)
      .def_rw("of", &JobOptions::of)
      .def_rw("sweep", &JobOptions::sweep)
      .def_rw("listing", &JobOptions::listing)
      .def_rw("tile_size", &JobOptions::tile_size)
      .def_rw("jpeg_quality", &JobOptions::jpeg_quality)
      .def_rw("threads", &JobOptions::threads)
      .def_rw("memory", &JobOptions::memory)
      .def_rw("skip_damaged", &JobOptions::skip_damaged)
      .def_rw("overwrite", &JobOptions::overwrite)
      .def_rw("report_columns", &JobOptions::report_columns)
      .def_rw("command", &JobOptions::command);
}

void Bind(nb::module_& module) {
  using ReleasesPython = nb::call_guard<nb::gil_scoped_release>;
  nb::register_exception_translator(TranslateError);
  module.attr("version") = std::string(Version());
  module.def("set_programs", [](const std::string& command, const std::string& python) {
    SetTrialOpenProgram(command);
    SetDefaultPython(python);
  });
  module.def("parse_byte_count", [](const std::string& text) { return ParseByteCount(text); });
  module.def("without_apostrophe", WithoutApostrophe);

  BindJobOptions(module);
  module.def("run_job", RunJobForPython, ReleasesPython());
  module.def("analyze", AnalyzeForPython, nb::arg(), nb::arg().noconvert(), nb::arg().none(), nb::arg(),
             nb::arg().none(), nb::arg(), ReleasesPython());
  module.def("summarize", SummarizeForPython, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), ReleasesPython());
  nb::class_<ObjectSource>(module, "Objects")
      .def("columns", ColumnsForPython)
      .def("outlines", OutlinesForPython)
      .def("labels", LabelsForPython)
      .def("mpp", [](const ObjectSource& objects) { return objects.schema().scale.level0_mpp; });
  module.def("apply_transform", TransformForPython);
  nb::class_<SlideImage>(module, "Image")
      .def("size", [](const SlideImage& image) { return std::tuple(image.size.width, image.size.height); })
      .def_ro("channels", &SlideImage::channels)
      .def_ro("has_reals", &SlideImage::has_reals)
      .def("read", PixelsForPython);
  nb::class_<Results>(module, "Results")
      .def(nb::init<std::string>(), ReleasesPython())
      .def("slide_table", &Results::SlideTable)
      .def("ids",
           [](const Results& results) {
             Texts ids;
             for (const StoredSlide& slide : results.slides()) ids.push_back(slide.id);
             return ids;
           })
      .def("open_image", &Results::OpenImage, ReleasesPython())
      .def("open_objects", &Results::OpenObjects, ReleasesPython());
}

}  // namespace
}  // namespace slidemill

NB_MODULE(_core, module) { slidemill::Bind(module); }  // NOLINT(performance-unnecessary-value-param)
