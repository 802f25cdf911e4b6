// The start of every fragment shader: functions that read and write a tensor's bytes. OpenGL ES 3.0
// has no storage buffers, so the bytes lie in an RGBA32UI texture, 16 to a texel, row after row.
// That layout is called the dense form. Texels and fragments are numbered row after row too.

precision highp float;
precision highp int;
precision highp sampler2D;
precision highp isampler2D;
precision highp usampler2D;

uniform usampler2D first;
// The width, in texels, of the texture that this pass draws to.
uniform int target_width;

int fragment_number() { return int(gl_FragCoord.y) * target_width + int(gl_FragCoord.x); }

// Returns texel number `number`. The library's own textures are a power of two wide, so a mask and
// a shift replace the division by the width. The shift is the exponent of the width as a float.
uvec4 texel_at(usampler2D source, int number) {
  int width = textureSize(source, 0).x;
  int shift = int(floatBitsToUint(float(width)) >> 23) - 127;
  return texelFetch(source, ivec2(number & (width - 1), number >> shift), 0);
}

uint channel(uvec4 texel, int i) {
  uvec2 pair = (i & 2) == 0 ? texel.xy : texel.zw;
  return (i & 1) == 0 ? pair.x : pair.y;
}

uint low_bytes(uint word, int count) { return word & (0xFFFFFFFFu >> (32 - 8 * count)); }

// Reads `count` bytes (1, 2 or 4) from any byte offset of the texture `first`. They are returned in
// the low bits of the word, and the bits above them are arbitrary.
uint load_bytes(int offset, int count) {
  int skipped = offset & 3;
  uint word = channel(texel_at(first, offset >> 4), offset >> 2) >> (8 * skipped);
  if (count > 1 && skipped + count > 4) {
    word |= channel(texel_at(first, (offset + 4) >> 4), (offset + 4) >> 2) << (32 - 8 * skipped);
  }
  return word;
}

// Writes the low `count` bytes (1, 2 or 4) of `bits` into `texel`, at a byte offset that must be a
// multiple of `count`.
void store_bytes(inout uvec4 texel, int offset, int count, uint bits) {
  uint mask = low_bytes(0xFFFFFFFFu, count) << (8 * (offset & 3));
  uvec4 changed = uvec4(equal(ivec4(offset >> 2), ivec4(0, 1, 2, 3))) * mask;
  texel = (texel & ~changed) | (uvec4(bits << (8 * (offset & 3))) & changed);
}
