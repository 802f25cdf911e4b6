// The shader of to_texture(), which copies a tensor into an application's own texture. The tensor's
// bytes lie in the texture that dense.glsl reads, from the byte `origin` on. Each fragment fills
// the first `channels` channels of one pixel, with `unit` bytes of the tensor in each. The tensor
// fills `units` channels in all, and the rest get 0. KIND is the kind of number that the channels
// hold.

#if KIND == UNSIGNED
layout(location = 0) out uvec4 target0;
#define TEXEL(bits) bits
#elif KIND == SIGNED
layout(location = 0) out ivec4 target0;
#define TEXEL(bits) ivec4(bits << (32 - 8 * unit)) >> (32 - 8 * unit)
#elif KIND == FLOATING
layout(location = 0) out vec4 target0;
#define TEXEL(bits) uintBitsToFloat(bits)
#else
layout(location = 0) out vec4 target0;
#define TEXEL(bits) vec4(bits) / 255.0
#endif

uniform int origin;
uniform int channels;
uniform int unit;
uniform int units;

uint bits_of(int i) {
  int number = fragment_number() * channels + i;
  if (i >= channels || number >= units) return 0u;
  return low_bytes(load_bytes(origin + number * unit, unit), unit);
}

void main() {
  uvec4 bits = uvec4(bits_of(0), bits_of(1), bits_of(2), bits_of(3));
  target0 = TEXEL(bits);
}
