#include "core/drawn_tissue.h"

#include <cmath>
#include <numbers>
#include <random>

namespace slidemill {
namespace {

constexpr Color kGlass{244, 244, 245};
constexpr Color kStroma{228, 166, 202};
constexpr Color kNucleus{84, 52, 138};
constexpr int kSpacing = 40;  // between the places where a nucleus may lie

// The standard library's distributions differ between implementations.
class Dice {
 public:
  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_()) / std::minstd_rand::max();
  }

 private:
  std::minstd_rand engine_;
};

// Below 1 inside the section, which is a dented ellipse.
double Remoteness(double x, double y, Size size) {
  const double u = 2.2 * (x / size.width - 0.5);
  const double v = 2.4 * (y / size.height - 0.5);
  return u * u + v * v + 0.3 * u * v * (u - v);
}

Color Shaded(Color color, double by) {
  for (uint8_t& value : color) value = static_cast<uint8_t>(std::clamp(value + by, 0.0, 255.0));
  return color;
}

void DrawBackground(Rgb& image, Dice& dice) {
  for (int y = 0; y < image.size().height; ++y) {
    const double bend = 40 * std::sin(y / 90.0);
    for (int x = 0; x < image.size().width; ++x) {
      const double fibre = std::abs((x + y / 2 + static_cast<int>(bend) + 40) % 36 - 18) - 9;
      image.Set(x, y, Remoteness(x, y, image.size()) < 1 ? Shaded(kStroma, fibre + dice.Between(-3, 3)) : kGlass);
    }
  }
}

void DrawNucleus(Rgb& image, Point centre, double length, double width, double angle, Dice& dice) {
  const double shade = dice.Between(-18, 18);
  const Rect box = Rect::At(centre, {1, 1}).Grown(static_cast<int>(length) + 1);
  for (int y = box.y0; y < box.y1; ++y) {
    for (int x = box.x0; x < box.x1; ++x) {
      const double along = ((x - centre.x) * std::cos(angle) + (y - centre.y) * std::sin(angle)) / length;
      const double across = ((y - centre.y) * std::cos(angle) - (x - centre.x) * std::sin(angle)) / width;
      if (along * along + across * across <= 1) image.Set(x, y, Shaded(kNucleus, shade + dice.Between(-8, 8)));
    }
  }
}

// One place in eight holds a pair that touches.
int DrawNuclei(Rgb& image, Dice& dice) {
  int count = 0;
  for (int y = kSpacing; y < image.size().height - kSpacing; y += kSpacing) {
    for (int x = kSpacing; x < image.size().width - kSpacing; x += kSpacing) {
      const Point centre{x + static_cast<int>(dice.Between(-7, 7)), y + static_cast<int>(dice.Between(-7, 7))};
      const double kind = dice.Between(0, 1);
      if (Remoteness(x, y, image.size()) > 0.93 || kind < 0.2) continue;
      if (kind < 0.3) {
        for (const int side : {-5, 6}) DrawNucleus(image, centre + Point{side, 0}, 6.3, 6.3, 0, dice);
        count += 2;
      } else {
        const double length = dice.Between(6, 11);
        const double width = dice.Between(4.5, 6);
        DrawNucleus(image, centre, length, width, dice.Between(0, std::numbers::pi), dice);
        ++count;
      }
    }
  }
  return count;
}

}  // namespace

DrawnTissue DrawTissue(Size size) {
  DrawnTissue tissue{Rgb(size)};
  Dice dice;
  DrawBackground(tissue.image, dice);
  tissue.nuclei = DrawNuclei(tissue.image, dice);
  return tissue;
}

}  // namespace slidemill
