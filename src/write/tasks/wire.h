#pragma once

#include <any>
#include <array>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "analyzer/plan.h"
#include "io/avro_encoding.h"
#include "io/portable_storage.h"
#include "table/snapshot.h"

namespace roaring {
class Roaring64Map;
}

// Values as bytes, between two processes of one build. A struct is walked member by member, so a
// member that is added later cannot be left behind.
namespace sandur::write {

template <typename T>
concept Whole = std::is_enum_v<T> || (std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t));
template <typename T>
concept Raw = std::same_as<T, double> || std::same_as<T, Int128>;

class WireWriter {
 public:
  const std::string& bytes() const { return out_.bytes(); }

  template <typename T>
  void Put(const T& value) {
    if constexpr (Whole<T>) {
      out_.Long(static_cast<int64_t>(value));
    } else if constexpr (Raw<T>) {
      const auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
      out_.Fixed({raw.data(), raw.size()});
    } else if constexpr (std::ranges::range<T>) {
      Put(value.size());
      for (const auto& item : value) Put(item);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& member) { this->Put(member); });
    }
  }

  template <typename First, typename Second>
  void Put(const std::pair<First, Second>& pair) {
    Put(pair.first);
    Put(pair.second);
  }

  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }

  template <typename... Kinds>
  void Put(const std::variant<Kinds...>& value) {
    Put(value.index());
    std::visit([this](const auto& held) { this->Put(held); }, value);
  }

  // What is shared is written once: 0 stands for null, and a new number comes before its target.
  template <typename T>
  void Put(const std::shared_ptr<T>& pointer) {
    if (!pointer) return Put(0);
    const auto [entry, is_new] = numbers_.try_emplace(pointer.get(), numbers_.size() + 1);
    Put(entry->second);
    if (is_new) Put(*pointer);
  }

  void Put(const std::string& text) { out_.Bytes(text); }
  void Put(const TimeZone& zone) { Put(zone.name()); }
  void Put(analyzer::Kernel kernel);
  void Put(const roaring::Roaring64Map& positions);
  // Its rows too, if it is a BroadcastRows.
  void Put(const RowSource& source);
  void Put(const Snapshot& table);
  void Put(const StorageAt& files);
  // Only a StorageAt can travel.
  static void Put(const std::shared_ptr<Storage>& storage);

 private:
  avro::Encoder out_;
  std::map<const void*, size_t> numbers_;
};

// Throws kCorruptFile if the bytes do not fit the type.
class WireReader {
 public:
  // Storages are opened with `context`, which may change between two calls.
  WireReader(std::string_view bytes, const Context& context) : in_(bytes), context_(context) {}

  template <typename T>
  T Take() {
    T value{};
    Get(value);
    return value;
  }

 private:
  template <typename T>
  void Get(T& value) {
    if constexpr (Whole<T>) {
      value = static_cast<T>(in_.Long());
    } else if constexpr (Raw<T>) {
      std::memcpy(&value, in_.Fixed(sizeof value).begin(), sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](auto& member) { this->Get(member); });
    }
  }

  template <typename T>
  void Get(std::vector<T>& items) {
    items.clear();
    for (auto count = Take<size_t>(); count > 0; --count) Get(items.emplace_back());
  }

  template <typename Key, typename T>
  void Get(std::map<Key, T>& entries) {
    entries.clear();
    for (auto count = Take<size_t>(); count > 0; --count) Get(entries[Take<Key>()]);
  }

  template <typename T>
  void Get(std::optional<T>& value) {
    value.reset();
    if (Take<bool>()) value = Take<T>();
  }

  template <typename... Kinds>
  void Get(std::variant<Kinds...>& value) {
    auto index = Take<size_t>();
    if (!((index-- == 0 && (value.template emplace<Kinds>(Take<Kinds>()), true)) || ...)) Damaged();
  }

  template <typename T>
  void Get(std::shared_ptr<T>& pointer) {
    const auto number = Take<size_t>();
    if (number == 0) return;
    if (number == shared_.size() + 1) {
      shared_.emplace_back();
      Make(pointer);
      shared_[number - 1] = pointer;
    }
    const auto* known = number <= shared_.size()
                            ? std::any_cast<std::shared_ptr<T>>(&shared_[number - 1])
                            : nullptr;
    if (known == nullptr) Damaged();
    pointer = *known;
  }

  void Get(std::string& text) { text = in_.Bytes(); }
  void Get(TimeZone& zone);
  void Get(analyzer::Kernel& kernel);
  void Get(roaring::Roaring64Map& positions);
  void Get(StorageAt& files);
  static void Get(std::shared_ptr<Storage>& /*storage*/) {}

  template <typename T>
  void Make(std::shared_ptr<T>& pointer) {
    auto made = std::make_shared<std::remove_const_t<T>>();
    Get(*made);
    pointer = std::move(made);
  }
  void Make(RowSourcePtr& source);
  void Make(SnapshotPtr& table);

  [[noreturn]] static void Damaged();

  avro::Decoder in_;
  const Context& context_;
  std::vector<std::any> shared_;
};

}  // namespace sandur::write
