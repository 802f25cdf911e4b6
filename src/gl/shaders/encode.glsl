// The shader of from_texture(), which copies an application's own texture, `second`, into a tensor.
// The first `channels` channels of each pixel hold `unit` bytes of the tensor each, and the tensor
// takes `units` channels in all. Each fragment collects 16 consecutive bytes, which are one texel
// of the tensor's texture (dense.glsl). KIND is the kind of number that the channels hold.

#if KIND == UNSIGNED
uniform usampler2D second;
#define BITS(texel) texel
#elif KIND == SIGNED
uniform isampler2D second;
#define BITS(texel) uvec4(texel)
#elif KIND == FLOATING
uniform sampler2D second;
#define BITS(texel) floatBitsToUint(texel)
#else
uniform sampler2D second;
#define BITS(texel) uvec4((texel) * 255.0 + 0.5)
#endif

uniform int host_width;
uniform int channels;
uniform int unit;
uniform int units;

layout(location = 0) out uvec4 target0;

void main() {
  uvec4 texel = uvec4(0u);
  int number = fragment_number() * (16 / unit);
  for (int at = 0; at < 16 && number < units; at += unit, ++number) {
    int pixel = number / channels;
    uvec4 bits = BITS(texelFetch(second, ivec2(pixel % host_width, pixel / host_width), 0));
    store_bytes(texel, at, unit, channel(bits, number - pixel * channels));
  }
  target0 = texel;
}
