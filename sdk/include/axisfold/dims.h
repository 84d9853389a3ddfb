// A shape, or strides, or axes: a short list that never allocates.

#ifndef AXISFOLD_DIMS_H_
#define AXISFOLD_DIMS_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <vector>

namespace axisfold {

inline constexpr int kMaxRank = 16;

// Holds up to kMaxRank values. Given more, it notes that it overflowed, and
// every call that receives it returns an error.
class Dims {
 public:
  Dims() {}  // Not defaulted, so that `Dims{}` does not clear the array.
  Dims(std::initializer_list<int64_t> values)
      : Dims(values.begin(), values.end()) {}
  template <typename Int>
  Dims(const std::vector<Int>& values)  // NOLINT(google-explicit-constructor)
      : Dims(values.begin(), values.end()) {}
  template <typename Iterator,
            typename = typename std::iterator_traits<Iterator>::value_type>
  Dims(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<int64_t>(*first));
  }

  // Most lists are far shorter than their room, and only the values are copied.
  Dims(const Dims& other) { *this = other; }
  Dims& operator=(const Dims& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    overflowed_ = other.overflowed_;
    // A fixed bound keeps this from becoming a call to memmove.
    for (int i = 0; i < kMaxRank && i < size_; ++i)
      values_[i] = other.values_[i];
    return *this;
  }

  void push_back(int64_t value) {
    if (size_ == kMaxRank) {
      overflowed_ = true;
    } else {
      values_[size_++] = value;
    }
  }

  void clear() {
    size_ = 0;
    overflowed_ = false;
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool overflowed() const { return overflowed_; }
  int64_t& operator[](int i) { return values_[i]; }
  int64_t operator[](int i) const { return values_[i]; }
  const int64_t* data() const { return values_; }
  const int64_t* begin() const { return values_; }
  const int64_t* end() const { return values_ + size_; }

  int64_t product() const {
    int64_t product = 1;
    for (const int64_t value : *this) product *= value;
    return product;
  }

  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_ || a.overflowed_ != b.overflowed_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
  friend bool operator!=(const Dims& a, const Dims& b) { return !(a == b); }

 private:
  int size_ = 0;
  bool overflowed_ = false;
  int64_t values_[kMaxRank];
};

}  // namespace axisfold

#endif  // AXISFOLD_DIMS_H_
