#include "pipeline/document.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "core/text.h"

namespace slidemill {
namespace {

constexpr size_t kDeepestNesting = 16;
constexpr size_t kMostNodes = 50'000;  // with every alias written out

size_t CountNodes(const Node& node) {
  size_t count = 1 + (node.scalar.size() + node.key.size()) / 64;  // long text counts too
  for (const Node& child : node.children) count += CountNodes(child);
  return count;
}

size_t Depth(const Node& node) {
  size_t deepest = 0;
  for (const Node& child : node.children) deepest = std::max(deepest, Depth(child));
  return deepest + 1;
}

// yaml-cpp takes neither a lone carriage return for a line's end, nor a pasted no-break space for a space.
std::string WithPlainSpacing(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with(kNoBreakSpace)) {
      plain += ' ';
      text.remove_prefix(kNoBreakSpace.size());
    } else {
      plain += text[0] == '\r' ? '\n' : text[0];
      text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
  }
  return plain;
}

// Builds the tree from the parser's events, so that the limits hold before anything grows large.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string name, bool numbered) : name_(std::move(name)), numbered_(numbered) { root_.place = name_; }

  Node TakeRoot() { return std::move(root_); }

  std::string PlaceOf(const YAML::Mark& mark) const {
    return numbered_ ? fmt::format("{}:{}", name_, mark.line + 1) : name_;
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { ++documents_; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (documents_ > 2 || documents_ == 1) Add({.place = PlaceOf(mark)}, anchor);  // a last "---" does no harm
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Add(Counted({.place = PlaceOf(mark), .scalar = text}), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchored_.contains(anchor)) throw UsageError("{}: an alias refers to the node that it is in", PlaceOf(mark));
    Add(Counted(anchored_.at(anchor)), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({Counted({.shape = Node::Shape::kList, .place = PlaceOf(mark)}), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({Counted({.shape = Node::Shape::kMap, .place = PlaceOf(mark)}), anchor});
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Collection {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key;  // of a map's entry whose value is yet to come
  };

  Node Counted(Node node) {
    nodes_ += CountNodes(node);
    if (nodes_ > kMostNodes) {
      node.Fail("with its aliases written out, the pipeline exceeds the limit of {} values", kMostNodes);
    }
    if (open_.size() + Depth(node) > kDeepestNesting) {
      node.Fail("the nesting exceeds the limit of {} levels", kDeepestNesting);
    }
    return node;
  }

  void Close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    Add(std::move(closed.node), closed.anchor);
  }

  void Add(Node node, YAML::anchor_t anchor) {
    if (documents_ > 1) node.Fail("a pipeline file holds one document; remove the second ---");
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    auto& [parent, parent_anchor, key] = open_.back();
    if (parent.shape == Node::Shape::kMap && !key) {
      if (parent.Find(node.Scalar("a key")) != nullptr) node.Fail("\"{}\" is given twice; remove one", node.scalar);
      key = std::move(node);
      return;
    }
    if (key) std::tie(node.key, node.place) = std::pair(key->scalar, key->place);
    key.reset();
    parent.children.push_back(std::move(node));
    if (parent.children.size() > kMostChildren) parent.Fail("it exceeds the limit of {} entries", kMostChildren);
  }

  static constexpr size_t kMostChildren = 1000;

  std::string name_;
  bool numbered_;
  int documents_ = 0;
  size_t nodes_ = 0;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  Node root_;
};

}  // namespace

const Node* Node::Find(std::string_view wanted) const {
  const auto entry = std::ranges::find(children, wanted, &Node::key);
  return shape == Shape::kMap && entry != children.end() ? &*entry : nullptr;
}

Node* Node::Find(std::string_view wanted) { return const_cast<Node*>(std::as_const(*this).Find(wanted)); }

void Node::Put(Node entry) {
  Node* old = Find(entry.key);
  (old != nullptr ? *old : children.emplace_back()) = std::move(entry);
}

const std::string& Node::Scalar(std::string_view what) const {
  if (shape != Shape::kScalar) {
    Fail("{} must be a single value, not a {}", what, shape == Shape::kList ? "list" : "map");
  }
  if (scalar.empty()) Fail("{} has no value", what);
  return scalar;
}

const std::vector<Node>& Node::Items(std::string_view what) const {
  if (shape != Shape::kList || children.empty()) Fail("{} must be a list, with a dash before each entry", what);
  return children;
}

void Node::ExpectMap(std::string_view what) const {
  if (shape != Shape::kMap) Fail("{} must be made of \"key: value\" pairs, with a space after each colon", what);
}

void Node::ExpectKeys(std::string_view what, const std::vector<std::string>& known) const {
  ExpectMap(what);
  for (const Node& entry : children) {
    if (std::ranges::count(known, entry.key) == 0) {
      entry.Fail("{} has no key \"{}\"; {}", what, entry.key, Suggest(entry.key, known));
    }
  }
}

const Node& Node::Require(std::string_view what, std::string_view wanted) const {
  ExpectMap(what);
  const Node* entry = Find(wanted);
  if (entry == nullptr) Fail("{} needs \"{}:\"", what, wanted);
  return *entry;
}

Node ParseYaml(const std::string& text, const std::string& name, bool numbered) {
  TreeBuilder builder(name, numbered);
  std::istringstream stream(WithPlainSpacing(text));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw UsageError("{}: not valid YAML ({}); check the brackets, and indent with spaces", builder.PlaceOf(error.mark),
                     error.msg);
  }
  return builder.TakeRoot();
}

}  // namespace slidemill
