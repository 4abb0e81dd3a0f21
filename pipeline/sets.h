// What a pipeline's outputs make of its steps: which set of objects each belongs to, and which serve none. All of it
// throws UsageError.
#pragma once

#include "pipeline/pipeline.h"

namespace slidemill {

// The labels that a step has made or measured, or whose ring it has.
int ObjectsBehind(const Pipeline& pipeline, int step);

void CheckMeasuredAreReported(const Pipeline& pipeline);
void WarnOfUnusedSteps(Pipeline& pipeline);

// Gives each set a pipeline with just the steps that it needs, and its own settings. A step that two sets need is in
// both. A pipeline of one set whose stages have no settings keeps all of its steps.
PipelineFile CutIntoSets(const Pipeline& whole);

// Finds the mistakes that show only in a plan, before any slide is open.
void DryRun(const PipelineFile& file);

}  // namespace slidemill
