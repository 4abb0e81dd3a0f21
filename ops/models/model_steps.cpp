// `python` and `onnx` differ only in how the model is named, and in how it gets its pixels.
#include "core/error.h"
#include "ops/models/embedding.h"
#include "ops/models/model_grid.h"
#include "ops/models/user_model.h"

namespace slidemill {
namespace {

constexpr int kLongestEmbedding = 4096;

Parameter LeastTissue() {
  return Number("min_tissue", "The share of tissue that a patch needs to get an embedding")
      .Between(0, 1)
      .Default("0.5");
}

Type TypeOfEmbedding(const Arguments& args) {
  if (EmbeddingLength(args) > 0 && EmbeddingLength(args) <= kLongestEmbedding) return {Kind::kLabels};
  throw UsageError("say with \"length:\" how many numbers the embedding has, up to {}", kLongestEmbedding);
}

std::vector<Parameter> ModelParameters(std::vector<Parameter> own) {
  constexpr double kLarge = 1e9;
  own.insert(
      own.end(),
      {Length("reach", "How far the model sees beyond its patch, rounded up to a multiple of 16 pixels")
           .Between(0, 1024)
           .Default("32px"),
       Length("patch", "The side of the grid's squares: 2048px, or 224px for an embedding")
           .Between(16, 8192)
           .Optional(),
       Choice("activation", "What turns its maps into probabilities", {"none", "sigmoid", "softmax"}).Default("none"),
       Numbers("range", "The two values of its maps that become 0 and 255. Without it they must lie from 0 to 1")
           .Between(-kLarge, kLarge)
           .Optional(),
       Integer("length", "How many numbers an embedding has. An ONNX file mostly tells that itself")
           .Between(1, kLongestEmbedding)
           .Optional(),
       LeastTissue()});
  return own;
}

void CheckLists(const Signature& step) {
  const Arguments& args = step.args;
  if (args.Has("range") &&
      (args.Numbers("range").size() != 2 || args.Numbers("range")[0] >= args.Numbers("range")[1])) {
    throw UsageError("range takes a lower and a higher number, such as [-1, 1]");
  }
  const size_t channels = step.input_types[0].kind == Kind::kRgb ? 3 : 1;
  for (const char* name : {"mean", "std"}) {
    if (!args.Has(name) || args.Numbers(name).size() == channels) continue;
    throw UsageError("{} takes one number for each of the image's {} channel(s)", name, channels);
  }
}

Type TypeOfAnswer(const Signature& step) {
  const Arguments& args = step.args;
  CheckLists(step);
  if (args.Is("makes", "maps")) return {Kind::kMaps};
  if (args.Has("range") || !args.Is("activation", "none")) throw UsageError("range and activation are for maps");
  if (args.Is("makes", "mask")) return {Kind::kMask};
  if (MakesEmbedding(args)) return TypeOfEmbedding(args);
  if (ContextOfModel(args) == 0)
    throw UsageError("labels need a reach, since objects are joined by how neighbouring patches overlap");
  return {Kind::kLabels};
}

Value ApplyModel(const Call& call) {
  if (MakesEmbedding(call.args)) return LabelPatchesOfTissue(call);
  return ApplyModelOnGrid(call);
}

}  // namespace

extern const Operation kPython{
    .name = "python",
    .summary = "Calls a function of yours, as function(pixels, mpp), on a grid of patches that is fixed to the slide",
    .inputs = {{"image", Kind::kRgb | Kind::kGray8}},
    .parameters = ModelParameters(
        {NameOfModel("call", "As my_module:segment. The module is beside the pipeline, or installed"),
         Choice("makes", "What it returns", {"labels", "mask", "maps", "embedding"}).Default("labels"),
         NamesOfChannels(
             "files",
             "The files and folders that it reads, such as its weights. A change in one is a change of the pipeline")
             .Optional()}),
    .output = TypeOfAnswer,
    .on_cpu = ApplyModel,
};

extern const Operation kOnnx{
    .name = "onnx",
    .summary = "Runs a network of yours through onnxruntime, on a grid of patches that is fixed to the slide",
    .inputs = {{"image", Kind::kRgb | Kind::kGray8}},
    .parameters =
        ModelParameters({NameOfModel("model", "The ONNX file. Its first output is used"),
                         Choice("makes", "What that is", {"maps", "embedding"}).Default("maps"),
                         Numbers("mean", "Pixels go from 0 to 1, and this is subtracted from each channel")
                             .Between(-255, 255)
                             .Optional(),
                         Numbers("std", "Then each channel is divided by this").Between(1e-6, 255).Optional()}),
    .output = TypeOfAnswer,
    .on_cpu = ApplyModel,
};

extern const Operation kEncoder{
    .name = "encoder",
    .summary =
        "Gives each patch of tissue its embedding from a model of timm, whose configuration tells the patches' size "
        "and "
        "their normalisation",
    .inputs = {{"image", Kind::kRgb}},
    .parameters =
        {NameOfModel("encoder", "A name on Hugging Face, such as timm/resnet18.a1_in1k, or a folder").Optional(),
         Choice("makes", "What it gives", {"embedding"}).Default("embedding"),
         Integer("length", "How many numbers an embedding has, if the configuration's `num_features` is not that")
             .Between(1, kLongestEmbedding)
             .Optional(),
         LeastTissue()},
    .output =
        [](const Signature& step) {
          if (!step.args.Has("encoder"))
            throw UsageError("name a model, as with --set {}.encoder=timm/resnet18.a1_in1k",
                             step.name.empty() ? "STEP" : step.name);
          return TypeOfEmbedding(step.args);
        },
    .usual_resolution = 0.5,
    .on_cpu = LabelPatchesOfTissue,
};

}  // namespace slidemill
