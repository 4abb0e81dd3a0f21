// count_nuclei SLIDE OUT analyses an image that it draws, and then a slide.
#include <slidemill/slidemill.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  constexpr int kSide = 200;
  std::vector<uint8_t> rgb;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const bool is_nucleus = x % 50 >= 20 && x % 50 < 32 && y % 50 >= 20 && y % 50 < 32;
      const auto color = is_nucleus ? slidemill::Color{76, 44, 128} : slidemill::Color{230, 172, 205};
      rgb.insert(rgb.end(), color.begin(), color.end());
    }
  }
  const slidemill::Analysis drawn = slidemill::AnalyzePixels({rgb.data(), {kSide, kSide}, 0.5}, {"nuclei"});
  std::cout << "drawn: " << drawn.objects.batch().size() << " nuclei\n";

  slidemill::RunJob({.pipeline = "nuclei", .inputs = {argv[1]}, .out = argv[2], .write = {"parquet"}},
                    {.on_message = [](auto /*level*/, std::string_view text) { std::cerr << text << '\n'; }});
  const slidemill::Results results(argv[2]);
  for (const slidemill::StoredSlide& slide : results.slides()) {
    const auto objects = results.OpenObjects(slide.id);
    const slidemill::Batch all = objects->ReadAll(slidemill::Selection::All(objects->schema()));
    std::cout << slide.id << ": " << all.size() << " nuclei with " << all.columns.size() << " columns\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
