// Counter-based randomness: a draw depends on the episode's key, the turn and the stream alone,
// never on which thread, launch or device makes it.
#pragma once
#include "games/kit/portable.h"

// SplitMix64's finaliser: a bijection in which each bit moves all the others.
inline u64 scrambled(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// Names one episode of one game. Two words, because 32-bit lanes vectorise twice as wide.
class Key {
 public:
  u32 low, high;

  static Key of_first_episode(u64 seed, u64 game) {
    return of(scrambled(scrambled(seed + golden) + game * golden));
  }
  Key of_next_episode() const { return of(bits() + golden); }

  // For the copy of a game that replaces this episode. Both keys count, so that the copy shares its future
  // with no other, even one in a simulator of the same seed.
  Key for_copy_of(Key original) const { return of(scrambled(scrambled(bits() + golden) + original.bits())); }

 private:
  // SplitMix64's increment. It is odd: a game's keys repeat after 2^64 episodes.
  static constexpr u64 golden = 0x9e3779b97f4a7c15;

  static Key of(u64 bits) { return {u32(bits), u32(bits >> 32)}; }
  u64 bits() const { return u64(high) << 32 | low; }
};

class Random {
 public:
  // A policy has a stream of its own, so that its draws neither shift nor reveal the game's.
  enum Stream : u32 { for_game = 0, for_policy = 0x6a09e667 };

  Random(Key key, u32 turn, Stream stream)
      : counter_(mix(key.low + turn * golden)), mask_(key.high ^ stream) {}

  // 32 uniform bits.
  u32 next() { return mix((counter_ += golden) ^ mask_); }

  // 64 uniform bits. Two of `next` are not: they hash words that differ in few ways.
  u64 next_wide() { return scrambled(u64(mask_) << 32 | (counter_ += golden)); }

  // Compared with a copy from before, it tells whether anything was drawn.
  bool operator==(const Random& other) const { return counter_ == other.counter_; }

  // Uniform in [0, bound), to within bound / 2^32.
  u32 below(u32 bound) { return u64(next()) * bound >> 32; }

 private:
  static constexpr u32 golden = 0x9e3779b9;

  // A low-bias bijection; the constants are from the Hash Prospector project.
  static u32 mix(u32 x) {
    x = (x ^ x >> 16) * 0x21f0aaad;
    x = (x ^ x >> 15) * 0x735a2d97;
    return x ^ x >> 15;
  }

  u32 counter_, mask_;
};
