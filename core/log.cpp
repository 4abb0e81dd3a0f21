#include "core/log.h"

#include "core/url.h"

namespace slidemill::log {
namespace {

thread_local Sink current_sink;

}  // namespace

Scope::Scope(Sink sink) : outer_(std::exchange(current_sink, std::move(sink))) {}

Scope::~Scope() { current_sink = std::move(outer_); }

Sink CurrentSink() { return current_sink; }

void Write(Level level, std::string_view message) {
  if (current_sink) current_sink(level, WithoutSecretsWithin(message));
}

}  // namespace slidemill::log
