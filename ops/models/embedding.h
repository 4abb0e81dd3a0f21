// A step that makes an embedding gives patches of tissue as its objects. The plan adds a step that measures them.
#pragma once

#include "ops/operation.h"

namespace slidemill {

inline bool MakesEmbedding(const Arguments& args) { return args.Is("makes", "embedding"); }
int SideOfEmbeddedPatch(const Arguments& args);

// A label for the tissue in each patch that has enough of it.
Labels LabelPatchesOfTissue(const Call& call);

// Takes the objects and the image, and has the arguments of the step that made the objects.
extern const Operation kEmbedPatches;

}  // namespace slidemill
