// Columns of numbers, and loops over them that compile to vector instructions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// Marks a function with vector loops. What it calls is inlined, since a call keeps a loop scalar.
// GCC on x86-64 Linux compiles it for several instruction sets, of which the loader picks one.
// Clang cannot do both, and Arm has only NEON to pick.
#if defined(LANEWISE_PORTABLE) || !defined(__GNUC__)
#define LANEWISE_VECTORISED
#elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define LANEWISE_VECTORISED \
  __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"), flatten))
#else
#define LANEWISE_VECTORISED __attribute__((flatten))
#endif

namespace lanewise {

inline constexpr int kVectorWidth = 8;  // numbers of four bytes in one vector

constexpr int padded(int count) { return (count + kVectorWidth - 1) & -kVectorWidth; }

// Calls body(index) for `count` indices, in vector instructions. The body must have no branch, and
// no call may write what another reads.
template <class Body>
inline void for_each_index(int count, Body body) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety) interleave_count(1)
#else
#pragma omp simd
#endif
  for (int index = 0; index < count; ++index) body(index);
}

// The same for `count` rounded up to whole vectors, which leaves no remainder for scalar code.
template <class Body>
inline void for_each_slot(int count, Body body) {
  for_each_index(padded(count), body);
}

// A view of an array in a ColumnStore, constant if its owner is.
template <class T>
class Column {
 public:
  explicit Column(T* values) : values_(values) {}

  T& operator[](int index) { return values_[index]; }
  const T& operator[](int index) const { return values_[index]; }
  Column from(int index) { return Column(values_ + index); }

 private:
  T* values_;
};

// One bit for each of a vector's numbers, set if it is not zero.
inline std::uint64_t nonzero_bits(const std::int32_t* values) {
#if defined(__SSE2__) && !defined(LANEWISE_PORTABLE)
  const auto* halves = reinterpret_cast<const __m128i*>(values);
  const __m128i shorts = _mm_packs_epi32(_mm_loadu_si128(halves), _mm_loadu_si128(halves + 1));
  const __m128i bytes = _mm_packs_epi16(shorts, _mm_setzero_si128());
  return 0xFFFF ^ _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
#elif defined(__aarch64__) && !defined(LANEWISE_PORTABLE)
  const int16x8_t shorts = vqmovn_high_s32(vqmovn_s32(vld1q_s32(values)), vld1q_s32(values + 4));
  const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
  return vaddvq_u16(vandq_u16(vtstq_s16(shorts, shorts), bits));
#else
  std::uint64_t bits = 0;
  for (int k = 0; k < kVectorWidth; ++k) bits |= std::uint64_t{values[k] != 0} << k;
  return bits;
#endif
}

// Calls visit(index) wherever `flags` is not zero. Unflagged indices cost next to nothing.
template <class Visit>
inline void for_each_flagged(const Column<std::int32_t>& flags, int count, Visit visit) {
  for (int first = 0; first < count; first += 64) {
    std::uint64_t found = 0;
    for (int part = 0, end = std::min(count - first, 64); part < end; part += kVectorWidth) {
      found |= nonzero_bits(&flags[first + part]) << part;
    }
    for (; found != 0; found &= found - 1) visit(first + std::countr_zero(found));
  }
}

// While one lives, numbers below 1e-38 count as zero. Speeds and errors that die away would get
// there, and on x86 each operation on them would cost as much as a hundred others.
// Arm does the same, so that its results are the same.
class FlushDenormals {
 public:
  FlushDenormals() : before_(mode()) { set_mode(before_ | kFlushInputsAndResults); }
  FlushDenormals(const FlushDenormals&) = delete;
  ~FlushDenormals() { set_mode(before_); }

 private:
#ifdef __SSE2__
  static constexpr std::uint64_t kFlushInputsAndResults = 0x8040;
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlushInputsAndResults = 1 << 24;
  static std::uint64_t mode() {
    std::uint64_t bits;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" ::"r"(bits) : "memory"); }
#else
  static constexpr std::uint64_t kFlushInputsAndResults = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t) {}
#endif

  std::uint64_t before_;
};

// Asks the processor to start loading memory that will be needed shortly.
inline void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __GNUC__
#pragma GCC unroll 4
  for (std::size_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(static_cast<const char*>(start) + at, 0, 2);  // into the second level
#endif
}

// One block of memory for many columns, so that they are copied and prefetched as one.
class ColumnStore {
 public:
  explicit ColumnStore(std::size_t bytes) : blocks_(bytes / sizeof(Block)) {}

  // A hot column, which every step reads. `count` is a whole number of vectors.
  template <class T>
  Column<T> add(int count, T initial) {
    static_assert(sizeof(T) == 4);
    const Column<T> column = add_cold(count, initial);
    hot_ = used_;
    return column;
  }

  // A column that is seldom read, and so not prefetched. These come after all hot ones.
  template <class T>
  Column<T> add_cold(int count, T initial) {
    const std::size_t first = used_;
    used_ += count * sizeof(T) / sizeof(Block);
    if (used_ > blocks_.size()) throw std::logic_error("the column store is too small");
    T* values = reinterpret_cast<T*>(blocks_.data() + first);
    std::uninitialized_fill_n(values, count, initial);
    return Column<T>(values);
  }

  void copy_values(const ColumnStore& twin) { std::ranges::copy(twin.blocks_, blocks_.begin()); }

  // Copies one slot of all hot columns from a store that may have another number of slots.
  void copy_hot_slot(const ColumnStore& from, int from_slots, int from_slot, int slots, int slot) {
    constexpr std::size_t kSize = 4;
    const auto* source = reinterpret_cast<const std::byte*>(from.blocks_.data());
    auto* target = reinterpret_cast<std::byte*>(blocks_.data());
    for (std::size_t column = 0; column < hot_ * kVectorWidth / slots; ++column) {
      std::copy_n(source + (column * from_slots + from_slot) * kSize, kSize,
                  target + (column * slots + slot) * kSize);
    }
  }

  // Loads one of several equal parts of the hot columns. If it were asked for all at once, the
  // processor would wait for them.
  void prefetch(std::size_t part, std::size_t parts) const {
    const std::size_t first = hot_ * part / parts, end = hot_ * (part + 1) / parts;
    lanewise::prefetch(blocks_.data() + first, (end - first) * sizeof(Block));
  }

 private:
  struct alignas(4 * kVectorWidth) Block {
    std::byte bytes[4 * kVectorWidth];
  };

  std::vector<Block> blocks_;
  std::size_t used_ = 0, hot_ = 0;  // in blocks
};

}  // namespace lanewise
