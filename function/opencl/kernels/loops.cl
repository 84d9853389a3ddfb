// The two kernels, which know no op. ReduceGroups gives each work group some
// outputs and a stretch of the reduced space. Where outputs are few, several
// groups share each, and MergeSplits finishes. Every merge has a fixed place in
// a tree, so there are no atomics and the bits never vary.

typedef struct {
  State state;
  uint count;
} Partial;

typedef char
    PartialFitsWhatTheHostReserves[sizeof(Partial) <= PARTIAL_BYTES ? 1 : -1];

Partial Joined(Partial a, Partial b) {
  if (a.count == 0) return b;
  if (b.count == 0) return a;
  return (Partial){Merge(a.state, a.count, b.state, b.count),
                   a.count + b.count};
}

typedef struct {
  long x, where, out;
} Offsets;

// Of a position among the runs from `first_run` outwards.
Offsets OffsetsOf(uint position, constant struct IndexSpace* space,
                  int first_run) {
  Offsets offsets = {0, 0, 0};
  for (int i = first_run; i < space->rank; ++i) {
    constant struct AxisRun* run = &space->runs[i];
    const uint outer = i + 1 == space->rank ? 0 : position / (uint)run->extent;
    const long index = position - outer * (uint)run->extent;
    offsets.x += index * run->x;
    offsets.where += index * run->where;
    offsets.out += index * run->out;
    position = outer;
  }
  return offsets;
}

// Takes in every `along`-th position of [position, end). It divides only when
// it leaves the innermost run.
Partial ReduceStretch(global const uchar* x, global const uchar* where,
                      bool aligned, uint position, uint end, Settings config) {
  constant struct AxisRun* inner = &config->reduced.runs[0];
  const uint extent = inner->extent;
  const uint step = config->along;
  Partial partial = {Identity(), 0};
  Offsets outer = {0, 0, 0};
  uint index = position;
  while (position < end) {
    Batch batch = {.count = 0, .first = position, .step = step};
    FOR_BATCH(i) {
      if (position >= end) break;
      if (index >= extent) {
        outer = OffsetsOf(position / extent, &config->reduced, 1);
        index = position % extent;
      }
      const Value value = Load(x + outer.x + index * inner->x, aligned, config);
      batch.kept[i] = !(config->skip_nan && IsNan(value)) &&
                      (config->mask_size == 0 ||
                       IsSet(where + outer.where + index * inner->where,
                             config->mask_size));
      batch.values[i] = batch.kept[i] ? value : 0;
      batch.count += batch.kept[i];
      position += step;
      index += step;
    }
    if (batch.count == 0) continue;
    partial.state = Step(partial.state, partial.count, &batch, config);
    partial.count += batch.count;
  }
  return partial;
}

void WriteResults(Partial partial, uint output, global uchar* first,
                  global uchar* second, Settings config) {
  const long index =
      config->out_origin + OffsetsOf(output, &config->kept, 0).out;
  for (int i = 0; i < 2 && config->results[i].quantity != kNothing; ++i) {
    constant struct Result* result = &config->results[i];
    Wide value = Finish(partial.state, partial.count, result->quantity, config);
    if (config->requantized && result->quantity != kPosition) {
      value = Add(Rounded(Divide(value, FromExact(config->out_scale))),
                  FromInteger(config->out_zero_point));
    }
    const ulong bits = Encode(value, result);
    global uchar* list = i == 0 ? first : second;
    if (result->size == 1) list[index] = bits;
    if (result->size == 2) ((global ushort*)list)[index] = bits;
    if (result->size == 4) ((global uint*)list)[index] = bits;
    if (result->size == 8) ((global ulong*)list)[index] = bits;
  }
}

kernel void ReduceGroups(Settings config, global Partial* partials,
                         global uchar* first, long first_offset,
                         global uchar* second, long second_offset,
                         global const uchar* x, long x_offset,
                         global const uchar* where, long where_offset,
                         int aligned, local Partial* tree) {
  const uint item = get_local_id(0);
  const uint across = config->across;
  const uint along = config->along;
  const uint lane = config->along_is_nearer ? item % along : item / across;
  const uint lane_stride = config->along_is_nearer ? 1 : across;
  const uint output = get_group_id(0) * across +
                      (config->along_is_nearer ? item / along : item % across);
  const uint split = get_group_id(1);
  const bool exists = output < config->kept.size;

  Partial partial = {Identity(), 0};
  if (exists) {
    const Offsets start = OffsetsOf(output, &config->kept, 0);
    const long begin = split * config->split_length;
    partial = ReduceStretch(
        x + x_offset + start.x, where + where_offset + start.where, aligned,
        begin + lane, min(begin + config->split_length, config->reduced.size),
        config);
  }
  tree[item] = partial;
  for (uint half_width = along / 2; half_width > 0; half_width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < half_width) {
      tree[item] = Joined(tree[item], tree[item + half_width * lane_stride]);
    }
  }
  if (!exists || lane != 0) return;
  if (config->splits == 1) {
    WriteResults(tree[item], output, first + first_offset,
                 second + second_offset, config);
  } else {
    partials[split * config->kept.size + output] = tree[item];
  }
}

kernel void MergeSplits(Settings config, global const Partial* partials,
                        global uchar* first, long first_offset,
                        global uchar* second, long second_offset) {
  const uint output = get_global_id(0);
  if (output >= config->kept.size) return;
  Partial total = partials[output];
  for (int split = 1; split < config->splits; ++split) {
    total = Joined(total, partials[split * config->kept.size + output]);
  }
  WriteResults(total, output, first + first_offset, second + second_offset,
               config);
}
