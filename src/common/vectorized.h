#pragma once

// For plain loops that the compiler vectorises by itself. Those that need particular instructions use Highway.
namespace beacon {

#ifdef __x86_64__
template <typename Loop>
[[gnu::target("avx2"), gnu::flatten]] auto RunWithAvx2(Loop loop) {
  return loop();
}
#endif

// Runs `loop`, compiled for the widest vectors worth using on this processor. It should capture by value, or the
// compiler must assume that its stores change the bounds.
template <typename Loop>
auto Vectorized(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return RunWithAvx2(loop);
#endif
  return loop();
}

}  // namespace beacon
