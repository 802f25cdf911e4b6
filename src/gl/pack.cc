// The last pass of an operation. Earlier passes leave one result in each texel. This one packs them
// into the output's texture, with the output's type and strides. A fragment cannot choose where it
// writes, so the shader works backwards: for each of its bytes, it finds which result belongs
// there, if any.

#include <algorithm>
#include <vector>

#include "gl/passes.h"

namespace argpeak::gl {

void pack(Renderer& renderer, const Texels& results, core::Range numbers, const core::Loops& loops,
          std::size_t which, std::int64_t origin, const core::Buffer& out) {
  // `places` is the loops over the output, rearranged to run forwards in memory order. It borrows
  // core::Loop's fields for other meanings: `input` is the step in bytes through the output's
  // texture, and `ordinal` is the step in the result's number. `lowest` is where these loops start.
  const std::int64_t width = out.width;
  core::Offsets lowest{out.offset + origin, {}, 0};
  core::Loops places;
  std::int64_t weight = 1;
  for (const core::Loop& loop : loops) {
    places.push_back(core::forwards({loop.length, {loop.step.output[which], {}, weight}}, lowest));
    weight *= loop.length;
  }
  core::sort_and_merge(places);

  std::vector<std::int64_t> fields;
  std::int64_t misalignment = 4 | width | lowest.input;
  core::Range bytes{lowest.input, lowest.input + width};
  for (const core::Loop& loop : places) {
    fields.insert(fields.begin(), {loop.length, loop.step.input, loop.step.ordinal});
    misalignment |= loop.step.input;
    bytes.end += (loop.length - 1) * loop.step.input;
  }
  if (places.size() == 1 && places[0].step.ordinal == 1) {
    bytes = {lowest.input + numbers.begin * places[0].step.input,
             lowest.input + (numbers.end - 1) * places[0].step.input + width};
  }

  const Texels& target = texels_of(out.handle);
  const core::Range rows = target.rows_of(bytes);
  renderer.attach(target.name);
  // The pass overwrites whole rows of the texture. Unless the results fill the texture, the other
  // bytes in those rows must be written back unchanged. A shader cannot read the texture that it
  // draws to, so it reads those bytes from a copy of the rows.
  SharedTexels kept;
  if (numbers.size() * width != target.bytes) {
    kept = renderer.allocate(target.width, static_cast<int>(rows.size()));
    api().glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, static_cast<GLint>(rows.begin),
                              kept->width, kept->height);
  }
  const Program& program =
      renderer.use({Pass::pack}, results.name, kept ? kept->name : results.name);
  program.set("first_kept", {kept ? rows.begin * target.width : -1});
  program.set("loops", fields);
  program.set("loop_count", {static_cast<std::int64_t>(places.size())});
  program.set("origin", {lowest.input, lowest.ordinal - numbers.begin});
  program.set("results", {numbers.size()});
  program.set("element_bytes", {width});
  program.set("unit", {misalignment & -misalignment});
  renderer.draw(program, target.width, rows);
}

}  // namespace argpeak::gl
