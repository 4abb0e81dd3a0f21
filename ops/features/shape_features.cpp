#include <numbers>

#include "kernels/cpu/shape.h"
#include "kernels/gpu/measures.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

using enum Column::Dimension;

std::vector<Column> ShapeColumns(const Signature& /*step*/) {
  return {
      {"area", kArea, "The area of its pixels"},
      {"perimeter", kLength, "The length of the line through the centres of its border pixels"},
      {"major_axis", kLength, "The long axis of the ellipse with the same second moments"},
      {"minor_axis", kLength, "The short axis of that ellipse"},
      {"eccentricity", kNone, "Of that ellipse: 0 for a circle, 1 for a line"},
      {"orientation_rad", kNone, "From the vertical to the long axis, anticlockwise; pi/4 if the axes are equal",
       "radians"},
      {"circularity", kNone, "4 pi area / perimeter^2. Small objects can exceed 1; empty without a perimeter"},
      {"extent", kNone, "The area over that of the bounding box"},
      {"solidity", kNone, "The area over that of the convex hull's pixels"},
      {"box_x", kPosition, "The left edge of the bounding box"},
      {"box_y", kPosition, "Its top edge"},
      {"box_width", kPosition, "Its width"},
      {"box_height", kPosition, "Its height"},
  };
}

// The box is in the analysis image.
void WriteShape(double area, const Rect& box, const cpu::Ellipse& ellipse, const cpu::ShapeCounts& counts,
                const Scale& scale, double* row) {
  const double perimeter = cpu::Perimeter(counts);
  const Rect on_slide = scale.ToLevel0(box);
  *row++ = area;
  *row++ = perimeter;
  *row++ = ellipse.major_axis;
  *row++ = ellipse.minor_axis;
  *row++ = ellipse.eccentricity;
  *row++ = ellipse.orientation;
  *row++ = perimeter > 0 ? 4 * std::numbers::pi * area / (perimeter * perimeter) : kUndefined;
  *row++ = area / static_cast<double>(box.size().Area());
  *row++ = area / static_cast<double>(counts.convex_area);
  for (const int position : {on_slide.x0, on_slide.y0, on_slide.width(), on_slide.height()}) *row++ = position;
}

void MeasureShape(const Object& object, const Frame& frame, const cpu::ShapeCounts& counts, double* row) {
  WriteShape(object.area, object.box.Moved(frame.window.origin()), cpu::FitEllipse(counts, object.area), counts,
             frame.scale, row);
}

void ShapeFeaturesOnJoined(const JoinedCall& call, double* row) {
  WriteShape(static_cast<double>(call.area), call.object.box, cpu::FitEllipseOfAnySize(call.object, call.area),
             cpu::ShapeGauge().CountOutline(call.object), call.scale, row);
}

Value ShapeFeaturesOnCpu(const Call& call) {
  return MeasureEach<cpu::ShapeGauge>(call.In<Objects>(), ShapeColumns(call).size(),
                                      [&](const Object& object, cpu::ShapeGauge& gauge, double* row) {
                                        MeasureShape(object, call.frame, gauge.Count(object), row);
                                      });
}

DeviceResult ShapeFeaturesOnDevice(const DeviceCall& call) {
  const std::vector<cpu::ShapeCounts> counts = gpu::CountShapes(call.stream, call.Table());
  const std::vector<Object>& objects = call.In<Objects>().list;
  return FillRows(call.In<Objects>(), ShapeColumns(call).size(),
                  [&](size_t i, double* row) { MeasureShape(objects[i], call.frame, counts[i], row); });
}

}  // namespace

extern const Operation kShapeFeatures{
    .name = "shape_features",
    .summary = "The size and shape of each object, as scikit-image's regionprops defines them",
    .inputs = {{"objects", Kind::kObjects}},
    .output = Always(Kind::kFeatures),
    .columns = ShapeColumns,
    .on_cpu = ShapeFeaturesOnCpu,
    .on_device = ShapeFeaturesOnDevice,
    .on_joined = ShapeFeaturesOnJoined,
};

}  // namespace slidemill
