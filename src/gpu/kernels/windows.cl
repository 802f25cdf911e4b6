// Finds the window that a GPU thread (an item) pools, or the element that it unpools. Items are
// numbered in memory order, so that neighbouring items read and write neighbouring addresses. A
// plane is the spatial data of one sample and one channel, and its axes are kZ, kY and kX.

enum { kZ, kY, kX };

FUNCTION Int divided_up(Int number, const Divisor* divisor) {
  return number <= 0 ? 0 : quotient(number - 1, divisor) + 1;
}

/// Splits an item's number into coordinates. Returns the offsets at which the item's plane starts,
/// and sets `point` to the item's position along each spatial axis. The caller guarantees that axes
/// before `first_axis` have length 1, so their positions are set to 0 without a division.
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
