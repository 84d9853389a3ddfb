// The reducers, of which the host defines one by name. Each has a State, and:
//   Identity(), the state of no elements;
//   Step(state, count, batch), which adds at least one element to `count`;
//   Merge(a, count of a, b, count of b), where neither count is zero;
//   Finish(state, count, quantity), a result before its last conversion.

// Whether no square that matters can have overflowed or vanished.
bool IsSafeSumOfSquares(float sum) { return sum > 0x1p-90F && isfinite(sum); }

// The same for a plain sum, on a device that may flush subnormals.
bool IsSafeSum(float sum, float peak) {
  return peak > 0x1p-90F && isfinite(sum);
}

#if defined(RANGE)  // max, min, min_max, all, any

typedef struct {
  int low, high;
} State;

State Identity() { return (State){INT_MAX, INT_MIN}; }

State Merge(State a, uint a_count, State b, uint b_count) {
  return (State){min(a.low, b.low), max(a.high, b.high)};
}

State Step(State state, uint count, const Batch* batch, Settings config) {
  const int quantity = config->results[0].quantity;
  const bool truth = quantity == kEveryIsTrue || quantity == kSomeIsTrue;
  FOR_BATCH(i) {
    const int key = KeyOf(batch->values[i]);
    State one = {truth ? key != 0 : key, truth ? key != 0 : key};
    if (!truth && IsNan(batch->values[i])) one = (State){INT_MIN, INT_MAX};
    if (batch->kept[i]) state = Merge(state, 1, one, 1);
  }
  return state;
}

Wide Finish(State state, uint count, int quantity, Settings config) {
  if (quantity == kEveryIsTrue) return FromInteger(state.low > 0);
  if (quantity == kSomeIsTrue) return FromInteger(state.high > 0);
  const bool largest = quantity == kLargest;
  return Dequantized(count == 0 ? EmptyExtreme(largest, config)
                                : FromKey(largest ? state.high : state.low),
                     config);
}

#elif defined(BEST)  // argmax, argmin, max_with_index, min_with_index

// For a minimum the keys are complemented.
typedef struct {
  int key;
  uint position;
} State;

State Identity() { return (State){INT_MIN, UINT_MAX}; }

State Merge(State a, uint a_count, State b, uint b_count) {
  return b.key > a.key || (b.key == a.key && b.position < a.position) ? b : a;
}

State Step(State state, uint count, const Batch* batch, Settings config) {
  const int flip = -config->seeks_smallest;
  FOR_BATCH(i) {
    const Value value = batch->values[i];
    const State one = {IsNan(value) ? INT_MAX : KeyOf(value) ^ flip,
                       batch->first + i * batch->step};
    if (batch->kept[i]) state = Merge(state, 1, one, 1);
  }
  return state;
}

Wide Finish(State state, uint count, int quantity, Settings config) {
  if (quantity == kPosition) return FromInteger(as_int(state.position));
  const int flip = -config->seeks_smallest;
  return Dequantized(
      count == 0 ? EmptyExtreme(!flip, config) : FromKey(state.key ^ flip),
      config);
}

#elif defined(SUM)  // sum, mean, sum_square

#if FLOATS
typedef Wide State;
State Identity() { return Special(0); }
State Merge(State a, uint a_count, State b, uint b_count) { return Add(a, b); }
Wide Total(State state, Settings config) { return state; }

State Step(State state, uint count, const Batch* batch, Settings config) {
  const bool squares = config->results[0].quantity == kTotalOfSquares;
  float sum = 0;
  int peak = 0;  // As bits, which no device flushes.
  FOR_BATCH(i) {
    sum += batch->values[i] * (squares ? batch->values[i] : 1);
    peak = max(peak, as_int(batch->values[i]) & INT_MAX);
  }
  if (peak == 0 ||
      (squares ? IsSafeSumOfSquares(sum) : IsSafeSum(sum, as_float(peak)))) {
    return Add(state, FromFloat(sum));
  }
  for (int i = 0; i < kBatch; ++i) {
    const Wide x = FromFloat(batch->values[i]);
    state = Add(state, squares ? Multiply(x, x) : x);
  }
  return state;
}
#else
typedef ulong State;
State Identity() { return 0; }
State Merge(State a, uint a_count, State b, uint b_count) { return a + b; }
Wide Total(State state, Settings config) { return FromTotal(state, config); }

State Step(State state, uint count, const Batch* batch, Settings config) {
  const bool squares = config->results[0].quantity == kTotalOfSquares;
  FOR_BATCH(i)
  state += (long)batch->values[i] * (squares ? batch->values[i] : 1);
  return state;
}
#endif

Wide Finish(State state, uint count, int quantity, Settings config) {
  const Wide total = Dequantized(Total(state, config), config);
  if (quantity == kTotalOfSquares) return Dequantized(total, config);
  return quantity == kAverage ? Divide(total, FromUnsigned(count)) : total;
}

#elif defined(PRODUCT)

// Floats and quantised input use real * 2^exponent, since a long product may
// leave the range of a Wide and come back. Other integers use `whole`.
typedef struct {
  Wide real;
  long exponent;
  ulong whole;
} State;

State Identity() { return (State){FromInteger(1), 0, 1}; }

State WithExponentApart(State state) {
  state.exponent += state.real.exponent;
  state.real.exponent = 0;
  return state;
}

State Merge(State a, uint a_count, State b, uint b_count) {
  return WithExponentApart((State){Multiply(a.real, b.real),
                                   a.exponent + b.exponent, a.whole * b.whole});
}

State Step(State state, uint count, const Batch* batch, Settings config) {
  for (int i = 0; i < kBatch; ++i) {
    if (!batch->kept[i]) continue;
    if (FLOATS || config->quantized) {
      state.real =
          Multiply(state.real, Dequantized(Widen(batch->values[i]), config));
    } else {
      state.whole *= (long)batch->values[i];
    }
  }
  return WithExponentApart(state);
}

Wide Finish(State state, uint count, int quantity, Settings config) {
  if (!FLOATS && !config->quantized) return FromTotal(state.whole, config);
  const long beyond_every_type = 1 << 20;
  state.real.exponent =
      clamp(state.exponent, -beyond_every_type, beyond_every_type);
  return state.real;
}

#elif defined(MOMENTS)  // var, std, mean_std

// Integers are measured from one of their own, so that a large common offset
// takes no bits from the mean. For floats a Wide has bits enough.
typedef struct {
  int origin;    // 0 for floats.
  Wide mean;     // Less the origin.
  Wide squares;  // Of the distances from the mean.
} State;

State Identity() { return (State){0, Special(0), Special(0)}; }

// Chan's formula.
State Merge(State a, uint a_count, State b, uint b_count) {
  if (!FLOATS) b.mean = Add(b.mean, FromInteger((long)b.origin - a.origin));
  const Wide gap = Subtract(b.mean, a.mean);
  if (!isfinite(gap.sign)) return (State){0, Add(a.mean, b.mean), Special(NAN)};
  const Wide shift = Divide(Multiply(gap, FromUnsigned(b_count)),
                            FromUnsigned(a_count + b_count));
  const Wide between = Multiply(Multiply(gap, shift), FromUnsigned(a_count));
  return (State){a.origin, Add(a.mean, shift),
                 Add(Add(a.squares, b.squares), between)};
}

// Of elements whose mean is `centre` + `offset`.
State StateAt(Value centre, Wide offset, Wide squares) {
  return FLOATS ? (State){0, Add(Widen(centre), offset), squares}
                : (State){centre, offset, squares};
}

// From a batch's sums of distances from `centre`, and of their squares.
State Centred(Value centre, Wide sum, Wide squares, uint count) {
  const Wide offset = Divide(sum, FromUnsigned(count));
  return StateAt(centre, offset, Subtract(squares, Multiply(sum, offset)));
}

// A batch's moments in narrow arithmetic, or false if that cannot hold them.
#if FLOATS
bool Summarize(const Batch* batch, State* moments) {
  float centre = 0;
  FOR_BATCH(i) centre += batch->values[i];
  centre /= batch->count;
  float sum = 0;
  float squares = 0;
  bool all_equal = isfinite(centre);  // By their keys, which no device flushes.
  FOR_BATCH(i) {
    const float distance = batch->kept[i] ? batch->values[i] - centre : 0;
    sum += distance;
    squares += distance * distance;
    all_equal &= !batch->kept[i] || KeyOf(batch->values[i]) == KeyOf(centre);
  }
  *moments = Centred(centre, FromFloat(sum), FromFloat(squares), batch->count);
  return all_equal || IsSafeSumOfSquares(squares);
}
#else
bool Summarize(const Batch* batch, State* moments) {
  int centre = 0;
  FOR_BATCH(i) centre = batch->kept[i] ? batch->values[i] : centre;
  long sum = 0;
  ulong squares = 0;
  bool fits = true;
  FOR_BATCH(i) {
    const long distance = batch->kept[i] ? (long)batch->values[i] - centre : 0;
    sum += distance;
    squares += abs(distance) * abs(distance);
    fits &= abs(distance) < 1 << 30;
  }
  *moments =
      Centred(centre, FromInteger(sum), FromUnsigned(squares), batch->count);
  return fits;
}
#endif

State Step(State state, uint count, const Batch* batch, Settings config) {
  State more;
  if (Summarize(batch, &more)) {
    return count == 0 ? more : Merge(state, count, more, batch->count);
  }
  for (int i = 0; i < kBatch; ++i) {
    if (!batch->kept[i]) continue;
    const Wide x = Widen(batch->values[i]);
    more = StateAt(batch->values[i], Special(0), Subtract(x, x));
    state = count == 0 ? more : Merge(state, count, more, 1);
    ++count;
  }
  return state;
}

Wide Finish(State state, uint count, int quantity, Settings config) {
  if (count == 0) return Special(NAN);
  if (quantity == kAverage) return Add(FromInteger(state.origin), state.mean);
  const Wide freedom = Subtract(FromUnsigned(count), FromExact(config->ddof));
  const Wide variance =
      Divide(state.squares, freedom.sign > 0 ? freedom : Special(0));
  return quantity == kVariance ? variance : Root(variance);
}

#endif
