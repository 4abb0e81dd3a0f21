#include "api/workbook.h"

#include <fmt/chrono.h>
#include <unzip.h>

#include <cmath>
#include <map>
#include <pugixml.hpp>

#include "api/manifest.h"
#include "core/error.h"
#include "core/text.h"
#include "input/xml_names.h"

namespace slidemill {
namespace {

constexpr size_t kLargestPart = 128 << 20;

// A text may come in runs of different styles.
std::string RichText(pugi::xml_node node) {
  std::string text = ChildNamed(node, "t").text().get();
  for (const pugi::xml_node run : ChildrenNamed(node, "r")) text += ChildNamed(run, "t").text().get();
  return text;
}

// The column and the row of a name such as B7, from 0.
Point PlaceOfCell(std::string_view name) {
  const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  int column = 0;
  for (const char letter : name.substr(0, std::min<size_t>(digits, 3))) column = 26 * column + (letter & 31);
  return {column - 1, static_cast<int>(std::min(ParseNumber(name.substr(digits)).value_or(0), 1e9)) - 1};
}

// What a number's format adds to its meaning.
class NumberFormat {
 public:
  explicit NumberFormat(std::string_view code = "") {
    for (size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
      const size_t end = std::min(code.find(code[i] == '[' ? ']' : '"', i + 1), code.size());
      if (code[i] == '"' || code[i] == '[') {
        if (code[i] == '"') pattern_ += code.substr(i + 1, end - i - 1);
        i = end;
      } else if (code[i] == '\\' && i + 1 < code.size()) {
        pattern_ += code[++i];
      } else {
        signs_ += static_cast<char>(code[i] | 0x20);
        pattern_ += code[i] == '0' ? kDigit : code[i];
      }
    }
  }

  std::string Apply(double number, bool counts_from_1904) const {
    if (std::abs(number) < 3e6 && signs_.find_first_of("ydhsm") != std::string::npos) {
      // Excel takes 1900 for a leap year.
      const double days = number - (counts_from_1904 ? 24107 : number < 60 ? 25568 : 25569);
      const auto seconds = static_cast<time_t>(std::round(days * 86400));
      if (signs_.find_first_of("yd") == std::string::npos && number < 1)
        return fmt::format("{:%T}", fmt::gmtime(seconds));
      return seconds % 86400 == 0 ? fmt::format("{:%F}", fmt::gmtime(seconds))
                                  : fmt::format("{:%F %T}", fmt::gmtime(seconds));
    }
    std::string digits = fmt::format("{:.15g}", number);
    const bool is_code = signs_.find('0') != std::string::npos && signs_.find_first_not_of("0-/ ") == std::string::npos;
    if (!is_code || digits.find_first_not_of("0123456789") != std::string::npos) return digits;
    std::string shown = pattern_;
    const size_t first = shown.find(kDigit);
    for (size_t place = shown.size(); (place = shown.rfind(kDigit, place)) != std::string::npos;) {
      shown[place] = digits.empty() ? '0' : digits.back();
      if (!digits.empty()) digits.pop_back();
    }
    return shown.insert(first, digits);
  }

 private:
  static constexpr char kDigit = '\0';

  std::string signs_;    // without its literal text, in lower case
  std::string pattern_;  // with it
};

class Workbook {
 public:
  explicit Workbook(const Path& path) : name_(path.string()), zip_(unzOpen64(path.c_str()), unzClose) {
    pugi::xml_document book;
    pugi::xml_document relations;
    if (!zip_) Refuse("it is cut short or damaged");
    if (!Load("xl/workbook.xml", book) || !Load("xl/_rels/workbook.xml.rels", relations))
      Refuse("it is not in Excel's format; save it as .xlsx or as \"CSV UTF-8\"");
    counts_from_1904_ = ChildNamed(book.document_element(), "workbookPr").attribute("date1904").as_bool();
    const pugi::xml_node sheet = ChildNamed(book.document_element(), "sheets").find_child([](pugi::xml_node one) {
      return one.attribute("state").as_string("visible") == std::string_view("visible");
    });
    const char* id = sheet.find_attribute([](pugi::xml_attribute one) { return IsNamed(one, "id"); }).value();
    const std::string target =
        relations.document_element().find_child_by_attribute("Id", id).attribute("Target").value();
    if (!Load(target.starts_with('/') ? target.substr(1) : "xl/" + target, sheet_)) Refuse("it has no sheet");
    ReadStyles();
    pugi::xml_document shared;
    Load("xl/sharedStrings.xml", shared);
    std::ranges::transform(ChildrenNamed(shared.document_element(), "si"), std::back_inserter(strings_), RichText);
  }

  std::string AsCsv() {
    Point place{0, -1};
    for (const pugi::xml_node row : ChildrenNamed(ChildNamed(sheet_.document_element(), "sheetData"), "row")) {
      place = {-1, row.attribute("r").as_int(place.y + 2) - 1};
      for (const pugi::xml_node cell : ChildrenNamed(row, "c")) {
        place.x = cell.attribute("r").empty() ? place.x + 1 : PlaceOfCell(cell.attribute("r").value()).x;
        Set(place, TextOf(cell));
      }
    }
    for (const pugi::xml_node merged : ChildrenNamed(ChildNamed(sheet_.document_element(), "mergeCells"), "mergeCell"))
      FillDown(merged.attribute("ref").value());
    std::string text;
    for (const std::vector<std::string>& row : rows_) text += Join(row, ",") + "\n";
    return text;
  }

 private:
  [[noreturn]] void Refuse(std::string_view why) const {
    throw UsageError("{} cannot be read as a workbook: {}", name_, why);
  }

  bool Load(const std::string& part, pugi::xml_document& document) const {
    unz_file_info64 entry{};
    if (unzLocateFile(zip_.get(), part.c_str(), 2) != UNZ_OK) return false;
    unzGetCurrentFileInfo64(zip_.get(), &entry, nullptr, 0, nullptr, 0, nullptr, 0);
    if (entry.uncompressed_size > kLargestPart)
      Refuse(fmt::format("it unpacks to more than the limit of {} MiB", kLargestPart >> 20));
    std::string text(entry.uncompressed_size, '\0');
    const bool is_whole = unzOpenCurrentFile(zip_.get()) == UNZ_OK &&
                          unzReadCurrentFile(zip_.get(), text.data(), text.size()) == std::ssize(text) &&
                          unzCloseCurrentFile(zip_.get()) == UNZ_OK;
    if (!is_whole ||
        !document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single))
      Refuse("it is damaged");
    return true;
  }

  // The formats with low numbers are built in. Only the dates and times among them matter.
  void ReadStyles() {
    pugi::xml_document styles;
    Load("xl/styles.xml", styles);
    std::map<int, std::string_view> codes;
    for (const auto& [first, last, code] :
         {std::tuple{14, 17, "y"}, {18, 21, "h"}, {22, 22, "y"}, {27, 36, "y"}, {45, 47, "h"}, {50, 58, "y"}}) {
      for (int id = first; id <= last; ++id) codes[id] = code;
    }
    for (const pugi::xml_node format : ChildrenNamed(ChildNamed(styles.document_element(), "numFmts"), "numFmt"))
      codes[format.attribute("numFmtId").as_int()] =
          std::string_view(format.attribute("formatCode").value()).substr(0, 255);
    for (const pugi::xml_node style : ChildrenNamed(ChildNamed(styles.document_element(), "cellXfs"), "xf"))
      formats_.emplace_back(codes[style.attribute("numFmtId").as_int()]);
  }

  std::string TextOf(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = ChildNamed(cell, "v").text();
    if (type == "inlineStr") return RichText(ChildNamed(cell, "is"));
    if (value.empty() && type != "str" && !ChildNamed(cell, "f").empty())
      Refuse(fmt::format("the formula in {} has no stored result; open it in a spreadsheet, and save it",
                         cell.attribute("r").value()));
    if (value.empty()) return {};
    if (type == "s") return value.as_uint() < strings_.size() ? strings_[value.as_uint()] : "";
    if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
    const std::optional<double> number = type == "n" ? ParseNumber(value.get()) : std::nullopt;
    const size_t style = cell.attribute("s").as_uint();
    return number ? (style < formats_.size() ? formats_[style] : NumberFormat()).Apply(*number, counts_from_1904_)
                  : value.get();
  }

  // Keeps the cell in quotes.
  void Set(Point place, std::string_view text) {
    if (text.empty()) return;
    std::string quoted = "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    At(place, quoted.size()) = quoted + "\"";
  }

  std::string& At(Point place, size_t bytes) {
    if (static_cast<size_t>(place.x) >= Manifest::kMostColumns || static_cast<size_t>(place.y) > Manifest::kMostRows)
      Refuse(fmt::format("it exceeds the limit of {} rows, or of {} columns", Manifest::kMostRows,
                         Manifest::kMostColumns));
    rows_.resize(std::max<size_t>(rows_.size(), place.y + 1));
    std::vector<std::string>& row = rows_[place.y];
    bytes_ +=
        bytes + sizeof(std::string) * std::max<size_t>(place.x + 1 - std::min<size_t>(row.size(), place.x + 1), 1);
    if (bytes_ > 4 * kLargestPart) Refuse("it has too much text");
    row.resize(std::max<size_t>(row.size(), place.x + 1));
    return row[place.x];
  }

  // Cells that are merged across columns are titles, and stay one.
  void FillDown(std::string_view range) {
    const Point first = PlaceOfCell(range.substr(0, range.find(':')));
    const int last = std::min<int>(PlaceOfCell(range.substr(range.find(':') + 1)).y, std::ssize(rows_) - 1);
    if (first.y >= last) return;
    const std::string value = At(first, 0);
    for (int y = first.y + 1; y <= last; ++y) At({first.x, y}, value.size()) = value;
  }

  std::string name_;
  std::unique_ptr<void, int (*)(void*)> zip_;
  bool counts_from_1904_ = false;
  pugi::xml_document sheet_;
  std::vector<std::string> strings_;
  std::vector<NumberFormat> formats_;  // by style
  std::vector<std::vector<std::string>> rows_;
  size_t bytes_ = 0;
};

}  // namespace

std::string WorkbookAsCsv(const Path& path) { return Workbook(path).AsCsv(); }

}  // namespace slidemill
