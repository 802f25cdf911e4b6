// Finds an item's window or element, for pooling and unpooling. Items are numbered in memory order,
// so that neighbouring items read and write neighbouring addresses.

enum { kZ, kY, kX };

FUNCTION Int divided_up(Int number, const Divisor* divisor) {
  return number <= 0 ? 0 : quotient(number - 1, divisor) + 1;
}

/// Splits an item's number. Returns the place of its plane and channel, and sets `point` to its
/// number along each spatial axis from `first_axis` on.
FUNCTION Place locate(const PoolParameters* p, Int item, const int first_axis, Int* point) {
  const Int channel = take_digit(&item, &p->channels.length);
  EACH(i, 3) point[kX - i] = kX - i < first_axis ? 0 : take_digit(&item, &p->axes[kX - i].items);
  Place place = place_of(&p->grid, item);
  move_along(&place, &p->channels.step, channel);
  return place;
}

FUNCTION void move_to_element(Place* place, const GpuAxis* axis, Int coordinate) {
  place->input += coordinate * (Int)axis->step.input;
  place->ordinal += coordinate * (Int)axis->step.ordinal;
}

FUNCTION void move_to_window(Place* place, const GpuAxis* axis, Int window) {
  place->output[0] += window * (Int)axis->step.output[0];
  place->output[1] += window * (Int)axis->step.output[1];
}
