// Reads the input. The host defines STORED, an integer type of the element's
// size, and one of FLOAT32, FLOAT16, BOOL and INTEGER; and for the last two
// LOWEST and HIGHEST.

#if defined(FLOAT32) || defined(FLOAT16)
#define FLOATS 1
typedef float Value;
#else
#define FLOATS 0
typedef int Value;  // Less the zero point.
#endif

typedef constant struct Config* Settings;

// Elements that are left out, or that are past the end, are zero.
typedef struct {
  Value values[kBatch];
  bool kept[kBatch];
  uint count;        // Of those that are kept.
  uint first, step;  // Their positions in the reduced space.
} Batch;

#define FOR_BATCH(i) _Pragma("unroll") for (int i = 0; i < kBatch; ++i)

Value Load(global const uchar* at, bool aligned, Settings config) {
  union {
    STORED whole;
    uchar bytes[sizeof(STORED)];
  } stored;
  if (aligned) {
    stored.whole = *(global const STORED*)at;
  } else {
    for (int i = 0; i < sizeof(STORED); ++i) stored.bytes[i] = at[i];
  }
#if defined(FLOAT32)
  return as_float(stored.whole);
#elif defined(FLOAT16)
  return vload_half(0, (const half*)&stored.whole);
#elif defined(BOOL)
  return stored.whole != 0;
#else
  return stored.whole - (int)config->zero_point;
#endif
}

bool IsSet(global const uchar* flag, int size) {
  uchar bits = 0;
  for (int i = 0; i < size; ++i) bits |= flag[i];
  return bits != 0;
}

// A key is an int that orders as its value does, with both zeros alike.
#if FLOATS
bool IsNan(Value value) { return isnan(value); }
Wide Widen(Value value) { return FromFloat(value); }
int KeyOf(Value value) {
  const int magnitude = as_int(value) & INT_MAX;
  return as_int(value) < 0 ? -magnitude : magnitude;
}
Wide FromKey(int key) {
  if (key == INT_MIN) return Special(NAN);
  return FromFloat(as_float(key < 0 ? -key | INT_MIN : key));
}
Wide EmptyExtreme(bool largest, Settings config) { return Special(NAN); }
#else
bool IsNan(Value value) { return false; }
Wide Widen(Value value) { return FromInteger(value); }
int KeyOf(Value value) { return value; }
Wide FromKey(int key) { return FromInteger(key); }
Wide EmptyExtreme(bool largest, Settings config) {
  return FromInteger((largest ? LOWEST : HIGHEST) - config->zero_point);
}
#endif

Wide Dequantized(Wide w, Settings config) {
  return config->quantized ? Multiply(w, FromExact(config->scale)) : w;
}

// An integer total, which is exact modulo 2^64.
Wide FromTotal(ulong total, Settings config) {
#if defined(INTEGER) && LOWEST == 0
  if (!config->quantized) return FromUnsigned(total);
#endif
  return FromInteger(as_long(total));
}
