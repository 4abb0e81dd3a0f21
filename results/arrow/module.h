// All that slidemill needs of Apache Arrow. It is a module of its own, since loading Arrow takes longer than starting
// all the rest. Its functions throw std::exception.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace slidemill {

// Any column may have nulls. Here they are NaN among numbers, and empty among texts and bytes.
struct ParquetColumn {
  enum class Type : uint8_t { kReal, kWhole, kText, kBytes, kOther };

  std::string name;
  Type type;

  bool operator==(const ParquetColumn&) const = default;
};

class ParquetWriter {
 public:
  virtual ~ParquetWriter() = default;

  virtual void BeginRowGroup() = 0;
  // Each writes one whole column of the group. Threads may write different ones at once, and the bytes are the same.
  virtual void WriteNumbers(int column, std::span<const double> values) = 0;
  virtual void WriteTexts(int column, std::span<const std::string_view> values) = 0;
  virtual void Close(const std::map<std::string, std::string>& metadata) = 0;

  // The file's bytes since the last call.
  virtual std::string TakeBytes() = 0;
};

class ParquetReader {
 public:
  virtual ~ParquetReader() = default;

  virtual std::vector<ParquetColumn> Columns() const = 0;
  // The text is empty if the file has no such key.
  virtual std::string Metadata(const std::string& key) const = 0;
  virtual int RowGroups() const = 0;
  virtual int64_t RowsIn(int group) const = 0;

  // Each gives a value for every row of the group. Any threads may read at once.
  virtual void ReadNumbers(int group, int column, std::vector<double>& values) = 0;
  virtual void ReadTexts(int group, int column, const std::function<void(std::string_view)>& visit) = 0;
};

struct ArrowModule {
  std::unique_ptr<ParquetWriter> (*begin_file)(const std::vector<ParquetColumn>& columns);
  std::unique_ptr<ParquetReader> (*open_file)(const std::string& path);
};

}  // namespace slidemill
