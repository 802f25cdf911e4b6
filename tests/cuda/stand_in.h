// A stand-in for libcuda.so.1 that runs the kernels' source on the CPU, for tests only.
//
// Its rules come from NVIDIA's Driver API reference (Context Management, Stream Ordered Memory
// Allocator, Stream Synchronization Behavior) and the Programming Guide (Creating a Graph Using
// Stream Capture, Warp Shuffle Functions, Technical Specifications). It is stricter: work runs only
// when something waits for it, two streams may not even read one buffer unordered, and a captured
// stream may not allocate. A fault fails its call and is recorded. If the process ends with a
// fault that nobody took, or with a leak and no STAND_IN_ALLOWS_LEAKS, its status is 70.
//
// Device 0 poses as an H100 and device 1 as a T4. It shows that the logic is right, and nothing
// about a GPU.
#pragma once

extern "C" {

/// The faults since the last call, a line each. The text lasts until the next.
const char* stand_in_take_faults();
/// Buffers, events, streams and graphs that have not been given back.
int stand_in_live_objects();
/// Makes that call from now fail, counting from 1; 0 for none. Returns how many calls the last one
/// to be set still had to go.
int stand_in_fail_call(int number);
}
