// Turns plain structures into a JSON document with named fields, and back.
//
// The document holds columns: one array for a member of all the records in a list. An object for
// each record would repeat its names, and cost many allocations for each step of a long trace.
//
//   numbers, bools        [...]
//   strings               {"sizes": [...], "bytes": all of them, joined}, so none need be UTF-8
//   enumerators           {"indices": [...], "names": [...]}, so they may be renumbered
//   containers, optionals {"sizes": [...], "items": the column of all their elements}
//   pairs                 {"first": column, "second": column}
//   records               {member: column, ...}
//
// Shard files store this layout. A member that a document lacks keeps its default.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <nlohmann/json.hpp>

namespace fencepost::detail::columns {

// A type of its own, or the linker could take its functions from a part that is not optimised.
using document =
    nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t,
                         double, std::allocator, nlohmann::adl_serializer, std::vector<char>>;

// Specialise it with FENCEPOST_RECORD.
template <class Record>
struct record;

// Specialise it with `static std::string_view name(Enumeration)`, which is empty past the last one.
template <class Enumeration>
struct enumeration;

#define FENCEPOST_MEMBER(unused, type, name) \
  , std::make_tuple(std::pair{BOOST_PP_STRINGIZE(name), &type::name})

// The structured binding fails to compile if a member is left out.
#define FENCEPOST_RECORD(type, ...)                                                       \
  template <>                                                                             \
  struct record<type> {                                                                   \
    static constexpr auto members = std::tuple_cat(std::tuple<> {} BOOST_PP_SEQ_FOR_EACH( \
        FENCEPOST_MEMBER, type, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)));                  \
    static void lists_every_member(const type& value) {                                   \
      [[maybe_unused]] const auto& [__VA_ARGS__] = value;                                 \
    }                                                                                     \
  }

template <class First, class Second>
struct record<std::pair<First, Second>> {
  using pair = std::pair<First, Second>;
  static constexpr std::tuple members{std::pair{"first", &pair::first},
                                      std::pair{"second", &pair::second}};
};

template <class T>
concept named_enumeration = requires(T value) {
  enumeration<T>::name(value);
};

template <class T>
concept optional_value = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept list = requires {
  typename T::value_type;
};

template <class List>
struct item_of {
  using type = typename List::value_type;
};

template <class Key, class Value>
struct item_of<std::map<Key, Value>> {
  using type = std::pair<Key, Value>;
};

template <class Rows, class Function>
auto map_rows(const Rows& rows, Function function) {
  std::vector<decltype(function(rows.front()))> mapped;
  mapped.reserve(rows.size());
  for (const auto& row : rows) mapped.push_back(function(row));
  return mapped;
}

template <class Rows, class Function>
document array_of(const Rows& rows, Function function) {
  document::array_t values;
  values.reserve(rows.size());
  for (const auto* row : rows) values.emplace_back(function(*row));
  return values;
}

template <named_enumeration T>
std::vector<std::string> names_of() {
  std::vector<std::string> names;
  for (std::string_view name;
       !(name = enumeration<T>::name(static_cast<T>(names.size()))).empty();) {
    names.emplace_back(name);
  }
  return names;
}

template <class T>
document write(const std::vector<const T*>& rows) {
  document column = document::object();
  if constexpr (named_enumeration<T>) {
    column["names"] = names_of<T>();
    column["indices"] = array_of(rows, [](T row) { return static_cast<std::size_t>(row); });
  } else if constexpr (std::is_scalar_v<T>) {
    column = array_of(rows, [](T row) { return row; });
  } else if constexpr (std::same_as<T, std::string>) {
    std::vector<char> bytes;
    column["sizes"] = array_of(rows, [&](const T& row) {
      bytes.insert(bytes.end(), row.begin(), row.end());
      return row.size();
    });
    column["bytes"] = document::binary(std::move(bytes));
  } else if constexpr (list<T>) {
    std::vector<const typename T::value_type*> items;
    column["sizes"] = array_of(rows, [&](const T& row) {
      const std::size_t before = items.size();
      if constexpr (optional_value<T>) {
        if (row) items.push_back(&*row);
      } else {
        for (const auto& item : row) items.push_back(&item);
      }
      return items.size() - before;
    });
    column["items"] = write(items);
  } else {
    const auto write_member = [&](auto member) {
      column[member.first] =
          write(map_rows(rows, [&](const T* row) { return &(row->*member.second); }));
    };
    std::apply([&](auto... members) { (write_member(members), ...); }, record<T>::members);
  }
  return column;
}

// Throws std::runtime_error or document::exception if the document does not fit the type.
class reader {
 public:
  // A damaged size must not exhaust memory, so no column may have more rows than this.
  explicit reader(std::size_t most_rows) : most_rows_(most_rows) {}

  template <class T>
  void read(const document& column, const std::vector<T*>& rows) const {
    if (rows.empty()) return;
    if constexpr (named_enumeration<T>) {
      read_enumerators(column, rows);
    } else if constexpr (std::is_scalar_v<T>) {
      for_each_row(column, rows, [](const document& value, T& row) { value.get_to(row); });
    } else if constexpr (std::same_as<T, std::string>) {
      read_strings(column, rows);
    } else if constexpr (list<T>) {
      read_lists(column, rows);
    } else {
      read_records(column, rows);
    }
  }

 private:
  static void require(bool holds, const char* otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
  }

  template <class T, class Function>
  static void for_each_row(const document& column, const std::vector<T*>& rows, Function function) {
    const auto& values = column.get_ref<const document::array_t&>();
    require(values.size() == rows.size(), "a column has the wrong length");
    for (std::size_t i = 0; i < rows.size(); ++i) function(values[i], *rows[i]);
  }

  template <class T>
  static void read_enumerators(const document& column, const std::vector<T*>& rows) {
    const std::vector<std::string> known = names_of<T>();
    const auto today =
        map_rows(column.at("names").get<std::vector<std::string>>(), [&](const std::string& name) {
          return static_cast<std::size_t>(std::find(known.begin(), known.end(), name) -
                                          known.begin());
        });
    for_each_row(column.at("indices"), rows, [&](const document& value, T& row) {
      const auto index = value.get<std::size_t>();
      require(index < today.size() && today[index] < known.size(), "an enumerator is unknown");
      row = static_cast<T>(today[index]);
    });
  }

  static void read_strings(const document& column, const std::vector<std::string*>& rows) {
    const auto& bytes = column.at("bytes").get_binary();
    std::string_view rest(bytes.data(), bytes.size());
    for_each_row(column.at("sizes"), rows, [&](const document& value, std::string& row) {
      const auto size = value.get<std::size_t>();
      require(size <= rest.size(), "a string is cut short");
      row = rest.substr(0, size);
      rest.remove_prefix(size);
    });
  }

  template <class T>
  void read_lists(const document& column, const std::vector<T*>& rows) const {
    using item = typename item_of<T>::type;
    std::size_t total = 0;
    for_each_row(column.at("sizes"), rows, [&](const document& size, const T& /*row*/) {
      require(size.get<std::size_t>() <= most_rows_ - total, "a list is too long");
      total += size.get<std::size_t>();
    });
    if (total == 0) {
      for (T* row : rows) *row = T();
      return;
    }
    std::vector<item> items(total);
    std::vector<item*> places;
    places.reserve(total);
    for (item& each : items) places.push_back(&each);
    read(column.at("items"), places);

    if constexpr (std::same_as<T, std::vector<item>>) {
      if (rows.size() == 1) return rows.front()->swap(items);
    }
    auto next = std::make_move_iterator(items.begin());
    for_each_row(column.at("sizes"), rows, [&](const document& size, T& row) {
      const auto first = std::exchange(next, next + size.get<std::ptrdiff_t>());
      if constexpr (optional_value<T>) {
        row = first != next ? T(*first) : T();
      } else {
        // Items come in order, so a map or a set need not search for their places.
        row.clear();
        for (auto each = first; each != next; ++each) row.insert(row.end(), *each);
      }
    });
  }

  template <class T>
  void read_records(const document& column, const std::vector<T*>& rows) const {
    std::size_t known = 0;
    const auto read_member = [&](auto member) {
      if (!column.contains(member.first)) return;
      ++known;
      read(column.at(member.first), map_rows(rows, [&](T* row) { return &(row->*member.second); }));
    };
    std::apply([&](auto... members) { (read_member(members), ...); }, record<T>::members);
    // It may state a limit of the result, which would then claim too much without it.
    require(column.is_object() && known == column.size(), "a field is unknown");
  }

  std::size_t most_rows_;
};

}  // namespace fencepost::detail::columns
