#include "results/arrow/module.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include <cmath>

namespace slidemill {
namespace {

using enum ParquetColumn::Type;

// The caller takes the bytes and writes them, so that a full disk is reported as for any other file.
class PendingBytes final : public arrow::io::OutputStream {
 public:
  using arrow::io::OutputStream::Write;

  arrow::Status Write(const void* data, int64_t size) override {
    bytes_.append(static_cast<const char*>(data), size);
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string Take() { return std::exchange(bytes_, {}); }

 private:
  std::string bytes_;
  int64_t position_ = 0;
};

parquet::schema::NodePtr NodeOf(const ParquetColumn& column) {
  parquet::Type::type stored = parquet::Type::BYTE_ARRAY;
  if (column.type == kReal) stored = parquet::Type::DOUBLE;
  if (column.type == kWhole) stored = parquet::Type::INT64;
  return parquet::schema::PrimitiveNode::Make(
      column.name, parquet::Repetition::OPTIONAL,
      column.type == kText ? parquet::LogicalType::String() : parquet::LogicalType::None(), stored);
}

// Numbers of six digits are smaller under zstd alone than with a dictionary.
std::unique_ptr<parquet::ParquetFileWriter> OpenWriter(const std::vector<ParquetColumn>& columns,
                                                       std::shared_ptr<PendingBytes> sink) {
  parquet::WriterProperties::Builder properties;
  properties.compression(parquet::Compression::ZSTD)->compression_level(1);
  properties.disable_dictionary()->enable_page_checksum()->disable_write_page_index();
  parquet::schema::NodeVector nodes;
  for (const ParquetColumn& column : columns) {
    nodes.push_back(NodeOf(column));
    if (column.type == kText) properties.enable_dictionary(column.name);
    if (column.type == kBytes) properties.disable_statistics(column.name);
  }
  const auto root = parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes);
  return parquet::ParquetFileWriter::Open(std::move(sink), std::static_pointer_cast<parquet::schema::GroupNode>(root),
                                          properties.build());
}

class ArrowWriter final : public ParquetWriter {
 public:
  explicit ArrowWriter(const std::vector<ParquetColumn>& columns) : file_(OpenWriter(columns, sink_)) {}

  void BeginRowGroup() override { group_ = file_->AppendBufferedRowGroup(); }

  void WriteNumbers(int index, std::span<const double> values) override {
    parquet::ColumnWriter* column = group_->column(index);
    const auto is_null = [](double value) { return std::isnan(value); };
    if (column->type() == parquet::Type::DOUBLE) {
      Write<parquet::DoubleType>(*column, values, is_null, [](double value) { return value; });
    } else {
      Write<parquet::Int64Type>(*column, values, is_null, [](double value) { return static_cast<int64_t>(value); });
    }
  }

  void WriteTexts(int index, std::span<const std::string_view> values) override {
    Write<parquet::ByteArrayType>(
        *group_->column(index), values, [](std::string_view text) { return text.empty(); },
        [](std::string_view text) { return parquet::ByteArray(text); });
  }

  void Close(const std::map<std::string, std::string>& metadata) override {
    const auto entries = std::make_shared<arrow::KeyValueMetadata>();
    for (const auto& [key, value] : metadata) entries->Append(key, value);
    file_->AddKeyValueMetadata(entries);
    file_->Close();
  }

  std::string TakeBytes() override { return sink_->Take(); }

 private:
  template <class Stored, class Value, class IsNull, class Convert>
  static void Write(parquet::ColumnWriter& column, std::span<const Value> values, IsNull is_null, Convert convert) {
    std::vector<int16_t> is_defined;
    std::vector<typename Stored::c_type> defined;
    for (const Value& value : values) {
      is_defined.push_back(is_null(value) ? 0 : 1);
      if (!is_null(value)) defined.push_back(convert(value));
    }
    static_cast<parquet::TypedColumnWriter<Stored>&>(column).WriteBatch(std::ssize(values), is_defined.data(), nullptr,
                                                                        defined.data());
  }

  std::shared_ptr<PendingBytes> sink_ = std::make_shared<PendingBytes>();
  std::unique_ptr<parquet::ParquetFileWriter> file_;
  parquet::RowGroupWriter* group_ = nullptr;
};

ParquetColumn::Type TypeOf(const parquet::ColumnDescriptor& column) {
  if (column.max_definition_level() > 1 || column.max_repetition_level() != 0) return kOther;
  if (column.physical_type() == parquet::Type::DOUBLE) return kReal;
  if (column.physical_type() == parquet::Type::INT64) return kWhole;
  if (column.physical_type() != parquet::Type::BYTE_ARRAY) return kOther;
  return column.logical_type()->is_string() ? kText : kBytes;
}

class ArrowReader final : public ParquetReader {
 public:
  explicit ArrowReader(const std::string& path) {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    file_ = parquet::ParquetFileReader::OpenFile(path, false, properties);
  }

  std::vector<ParquetColumn> Columns() const override {
    const parquet::SchemaDescriptor& schema = *file_->metadata()->schema();
    std::vector<ParquetColumn> columns;
    for (int i = 0; i < schema.num_columns(); ++i)
      columns.push_back({schema.Column(i)->name(), TypeOf(*schema.Column(i))});
    return columns;
  }

  std::string Metadata(const std::string& key) const override {
    const auto& entries = file_->metadata()->key_value_metadata();
    return entries ? entries->Get(key).ValueOr("") : "";
  }

  int RowGroups() const override { return file_->metadata()->num_row_groups(); }
  int64_t RowsIn(int group) const override { return file_->metadata()->RowGroup(group)->num_rows(); }

  void ReadNumbers(int group, int column, std::vector<double>& values) override {
    values.clear();
    const auto keep = [&](const auto* value) {
      values.push_back(value != nullptr ? static_cast<double>(*value) : NAN);
    };
    if (file_->metadata()->schema()->Column(column)->physical_type() == parquet::Type::DOUBLE) {
      Read<parquet::DoubleType>(group, column, keep);
    } else {
      Read<parquet::Int64Type>(group, column, keep);
    }
  }

  void ReadTexts(int group, int column, const std::function<void(std::string_view)>& visit) override {
    Read<parquet::ByteArrayType>(group, column, [&](const parquet::ByteArray* text) {
      visit(text != nullptr ? std::string_view(*text) : std::string_view());
    });
  }

 private:
  // A null is given as a null pointer.
  template <class Stored, class Visit>
  void Read(int group, int column, const Visit& visit) {
    constexpr int64_t kAtOnce = 4096;
    const std::shared_ptr<parquet::ColumnReader> reader = file_->RowGroup(group)->Column(column);
    std::vector<int16_t> is_defined(kAtOnce, 1);  // A column that cannot have nulls leaves these as they are.
    std::vector<typename Stored::c_type> defined(kAtOnce);
    for (int64_t left = RowsIn(group); left > 0;) {
      int64_t count = 0;
      const int64_t rows = static_cast<parquet::TypedColumnReader<Stored>&>(*reader).ReadBatch(
          std::min(left, kAtOnce), is_defined.data(), nullptr, defined.data(), &count);
      if (rows == 0) throw std::runtime_error("a column ends early");
      const auto* next = defined.data();
      for (int64_t row = 0; row < rows; ++row) visit(is_defined[row] == 1 ? next++ : nullptr);
      left -= rows;
    }
  }

  std::unique_ptr<parquet::ParquetFileReader> file_;
};

}  // namespace

extern "C" const ArrowModule kSlidemillArrowModule{
    [](const std::vector<ParquetColumn>& columns) -> std::unique_ptr<ParquetWriter> {
      return std::make_unique<ArrowWriter>(columns);
    },
    [](const std::string& path) -> std::unique_ptr<ParquetReader> { return std::make_unique<ArrowReader>(path); }};

}  // namespace slidemill
