// The host may start a kernel that begins with this while the one before is still running, which hides the
// launch.
#pragma once

inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}
