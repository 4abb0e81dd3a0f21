#include "objects/polygons.h"

#include <geos_c.h>

#include <memory>

#include "core/error.h"

namespace slidemill {
namespace {

// Each thread has its own.
struct Geos {
  Geos() {
    GEOSContext_setErrorMessageHandler_r(
        handle, [](const char* message, void* text) { *static_cast<std::string*>(text) = message; }, &last_error);
    GEOSMakeValidParams_setMethod_r(handle, mending, GEOS_MAKE_VALID_STRUCTURE);
    GEOSMakeValidParams_setKeepCollapsed_r(handle, mending, 0);
  }
  Geos(const Geos&) = delete;
  Geos& operator=(const Geos&) = delete;
  ~Geos() {
    GEOSMakeValidParams_destroy_r(handle, mending);
    GEOS_finish_r(handle);
  }

  GEOSContextHandle_t handle = GEOS_init_r();
  GEOSMakeValidParams* mending = GEOSMakeValidParams_create_r(handle);
  std::string last_error;
};

Geos& TheGeos() {
  thread_local Geos geos;
  return geos;
}

struct DestroyGeometry {
  void operator()(GEOSGeometry* geometry) const { GEOSGeom_destroy_r(TheGeos().handle, geometry); }
};
using Geometry = std::unique_ptr<GEOSGeometry, DestroyGeometry>;

Geometry Own(GEOSGeometry* made) {
  if (made == nullptr) throw SlideError("a polygon cannot be used: {}", TheGeos().last_error);
  return Geometry(made);
}

// GEOS takes over the parts that it is given.
std::vector<GEOSGeometry*> Release(std::vector<Geometry> parts) {
  std::vector<GEOSGeometry*> released;
  for (Geometry& part : parts) released.push_back(part.release());
  return released;
}

Geometry Unite(std::vector<Geometry> parts) {
  auto* const geos = TheGeos().handle;
  std::vector<GEOSGeometry*> released = Release(std::move(parts));
  const Geometry all =
      Own(GEOSGeom_createCollection_r(geos, GEOS_GEOMETRYCOLLECTION, released.data(), released.size()));
  return Own(GEOSUnaryUnion_r(geos, all.get()));
}

Geometry ToGeometry(const std::vector<Region::Polygon>& polygons) {
  auto* const geos = TheGeos().handle;
  std::vector<Geometry> parts;
  for (const Region::Polygon& polygon : polygons) {
    std::vector<Geometry> rings;
    for (Region::Ring ring : polygon) {
      ring.push_back(ring.front());
      rings.push_back(
          Own(GEOSGeom_createLinearRing_r(geos, GEOSCoordSeq_copyFromBuffer_r(geos, &ring[0].x, ring.size(), 0, 0))));
    }
    std::vector<GEOSGeometry*> released = Release(std::move(rings));
    const Geometry as_drawn =
        Own(GEOSGeom_createPolygon_r(geos, released[0], released.data() + 1, released.size() - 1));
    parts.push_back(Own(GEOSMakeValidWithParams_r(geos, as_drawn.get(), TheGeos().mending)));
  }
  return Unite(std::move(parts));
}

Region::Ring CornersOf(const GEOSGeometry* ring) {
  auto* const geos = TheGeos().handle;
  Region::Ring corners(GEOSGeomGetNumPoints_r(geos, ring));
  if (!corners.empty()) GEOSCoordSeq_copyToBuffer_r(geos, GEOSGeom_getCoordSeq_r(geos, ring), &corners[0].x, 0, 0);
  return corners;
}

void AddPolygons(const GEOSGeometry* geometry, std::vector<Region::Polygon>& polygons) {
  auto* const geos = TheGeos().handle;
  const int type = GEOSGeomTypeId_r(geos, geometry);
  if (type == GEOS_MULTIPOLYGON || type == GEOS_GEOMETRYCOLLECTION) {
    for (int i = 0; i < GEOSGetNumGeometries_r(geos, geometry); ++i)
      AddPolygons(GEOSGetGeometryN_r(geos, geometry, i), polygons);
  } else if (type == GEOS_POLYGON && GEOSisEmpty_r(geos, geometry) == 0) {
    Region::Polygon& polygon = polygons.emplace_back(1, CornersOf(GEOSGetExteriorRing_r(geos, geometry)));
    for (int i = 0; i < GEOSGetNumInteriorRings_r(geos, geometry); ++i)
      polygon.push_back(CornersOf(GEOSGetInteriorRingN_r(geos, geometry, i)));
  }
}

}  // namespace

std::vector<Region::Polygon> UnionOf(const std::vector<const Region*>& regions) {
  std::vector<Geometry> parts;
  for (const Region* region : regions) {
    Geometry& part = parts.emplace_back(ToGeometry(region->polygons));
    if (!region->cut_outs.empty())
      part = Own(GEOSDifference_r(TheGeos().handle, part.get(), ToGeometry(region->cut_outs).get()));
  }
  std::vector<Region::Polygon> polygons;
  AddPolygons(Unite(std::move(parts)).get(), polygons);
  return polygons;
}

std::vector<Region::Polygon> ClipTo(const Rect& area, const std::vector<Region::Polygon>& polygons) {
  auto* const geos = TheGeos().handle;
  const Geometry box = Own(GEOSGeom_createRectangle_r(geos, area.x0, area.y0, area.x1, area.y1));
  std::vector<Region::Polygon> inside;
  AddPolygons(Own(GEOSIntersection_r(geos, ToGeometry(polygons).get(), box.get())).get(), inside);
  return inside;
}

}  // namespace slidemill
