import numpy as np

import argpeak


def expect(result, wanted):
    assert np.asarray(result).tolist() == wanted, (result, wanted)


x = np.float32([1, 7, -9, 7, 0, 4, 2, 3])
rows = x.reshape(2, 4)
rules = {"nan": "omit", "ties": "last", "index_dtype": "int32", "out": None, "device": "cpu"}

expect(argpeak.argmax(rows, 1, keepdims=True, **rules), [[3], [1]])
expect(argpeak.argmin(x=rows, axis=0), [1, 1, 0, 1])
expect(argpeak.absmax(rows, (0, 1), return_indices=True).indices, 2)
expect([argpeak.max(x), argpeak.min(x), argpeak.absmin(x)], [7, -9, 0])
expect([argpeak.argabsmax(x), argpeak.argabsmin(x)], [2, 4])
expect([argpeak.minmax(x).min, argpeak.argminmax(x).max], [-9, 1])

window = {"ceil_mode": False, "layout": "channels_first", "index": "plane"}
values, indices = argpeak.max_pool(x, 3, 2, 1, 1, **window, return_indices=True, **rules)
expect(indices, [1, 3, 3, 5])
expect(argpeak.min_pool(x, kernel=2, stride=3, padding="same", dilation=1), [1, 0, 2])
expect(argpeak.max_unpool(values, indices, 8, 3, 2, 1, 1, **window), [0, 7, 0, 7, 0, 4, 0, 0])
out = np.ones(8, np.float32)
argpeak.max_pool_backward(
    grad=values, indices=indices, input_size=8, kernel=3, stride=2, padding=1, out=out
)
expect(out, [0, 7, 0, 14, 0, 4, 0, 0])
thirds = argpeak.adaptive_max_pool(x, output_size=3, return_indices=True)
expect(argpeak.adaptive_max_pool_backward(*thirds, 8), [0, 7, 0, 7, 0, 4, 0, 0])

expect(argpeak.topk(x, 2, 0, order="absmax", **rules).indices, [2, 3])
expect(argpeak.find_peaks(x, 3, threshold=3.5, k=2, per="plane").coordinates, [[1], [3]])

argpeak.set_num_threads(argpeak.get_num_threads())
argpeak.set_instruction_set(argpeak.instruction_sets()[-1])
resident = argpeak.to_device(rows, argpeak.devices()[0])
assert isinstance(resident, argpeak.DeviceArray)
assert (resident.shape, resident.dtype, resident.device) == ((2, 4), np.float32, "cpu")
expect(argpeak.max(resident, 1).to_host(), [7, 4])
