// A float with 62 bits and an exponent that does not run out, in integer
// arithmetic. Many devices have no float64; this holds every reducer's wide
// state, and is rounded once to the result's type, float64 included.

typedef struct {
  ulong mantissa;
  int exponent;
  // 1, -1 or 0; or an infinity or NaN, which then is the whole value. Float
  // arithmetic on signs gives the special cases of each operation.
  float sign;
} Wide;

bool IsRegular(Wide w) { return fabs(w.sign) == 1; }

Wide Special(float value) { return (Wide){0, 0, value}; }

// The last bit records whether anything was cut, so that a later rounding sees
// which side of a tie the value is on.
ulong CutBits(ulong bits, int count) {
  if (count > 63) return bits != 0;
  return bits >> count | (bits >> count << count != bits);
}

// Puts the leading bit at 2^61.
Wide Normalized(Wide w) {
  if (w.mantissa == 0) return Special(IsRegular(w) ? 0 : w.sign);
  const int shift = (int)clz(w.mantissa) - 2;
  w.mantissa = shift >= 0 ? w.mantissa << shift : CutBits(w.mantissa, -shift);
  w.exponent -= shift;
  return w;
}

// These are exact. The operations below normalise their own operands.
Wide FromUnsigned(ulong value) { return (Wide){value, 0, value != 0}; }
Wide FromInteger(long value) {
  return (Wide){abs(value), 0, (value > 0) - (value < 0)};
}
Wide FromExact(struct Exact value) {
  Wide w = FromInteger(value.mantissa);
  w.exponent = value.exponent;
  return w;
}
// From the bits, since a device may flush subnormals in arithmetic.
Wide FromFloat(float value) {
  if (!isfinite(value)) return Special(value);
  const int bits = as_int(value);
  const int field = bits >> 23 & 0xFF;
  const int mantissa = (bits & 0x7FFFFF) | (field != 0 ? 0x800000 : 0);
  return FromExact(
      (struct Exact){bits < 0 ? -mantissa : mantissa, max(field, 1) - 150});
}

Wide Add(Wide a, Wide b) {
  if (a.sign == 0) return b;
  if (b.sign == 0) return a;
  if (!IsRegular(a) || !IsRegular(b)) return Special(a.sign + b.sign);
  a = Normalized(a);
  b = Normalized(b);
  const int exponent = max(a.exponent, b.exponent);
  const long a_part = CutBits(a.mantissa, exponent - a.exponent);
  const long b_part = CutBits(b.mantissa, exponent - b.exponent);
  return FromExact((struct Exact){
      (a.sign < 0 ? -a_part : a_part) + (b.sign < 0 ? -b_part : b_part),
      exponent});
}

Wide Subtract(Wide a, Wide b) {
  b.sign = -b.sign;
  return Add(a, b);
}

Wide Multiply(Wide a, Wide b) {
  if (!IsRegular(a) || !IsRegular(b)) return Special(a.sign * b.sign);
  a = Normalized(a);
  b = Normalized(b);
  const ulong x = a.mantissa << 2;
  const ulong y = b.mantissa << 2;
  return (Wide){mul_hi(x, y) | (x * y != 0), a.exponent + b.exponent + 60,
                a.sign * b.sign};
}

// Long division, whose digits are as wide as the divisor leaves room for: one
// or two steps for a count.
Wide Divide(Wide a, Wide b) {
  if (!IsRegular(a) || !IsRegular(b)) return Special(a.sign / b.sign);
  a = Normalized(a);
  b = Normalized(b);
  const int zeros = 63 - clz(b.mantissa & -b.mantissa);
  const ulong divisor = b.mantissa >> zeros;
  Wide quotient = {a.mantissa / divisor, a.exponent - b.exponent - zeros,
                   a.sign * b.sign};
  ulong rest = a.mantissa % divisor;
  while (rest != 0 && clz(quotient.mantissa) > 2) {
    const int digits = min(clz(divisor), clz(quotient.mantissa) - 1);
    quotient.mantissa =
        (quotient.mantissa << digits) + (rest << digits) / divisor;
    quotient.exponent -= digits;
    rest = (rest << digits) % divisor;
  }
  quotient.mantissa |= rest != 0;
  return quotient;
}

// Two of Newton's steps from the float32 root.
Wide Root(Wide w) {
  if (w.sign != 1) return Special(sqrt(w.sign));
  w = Normalized(w);
  Wide root = FromFloat(sqrt((float)(w.mantissa << (w.exponent & 1))));
  root.exponent += w.exponent >> 1;
  for (int step = 0; step < 2; ++step) {
    root = Add(root, Divide(w, root));
    --root.exponent;
  }
  return root;
}

// The magnitude in units of 2^unit, rounded to nearest even, or saturated.
ulong InUnits(Wide w, int unit) {
  if (!IsRegular(w)) return isinf(w.sign) ? ULONG_MAX : 0;
  const int shift = w.exponent - unit;
  if (shift >= 0)
    return shift > clz(w.mantissa) ? ULONG_MAX : w.mantissa << shift;
  if (shift < -64) return 0;
  const ulong whole = shift == -64 ? 0 : w.mantissa >> -shift;
  const ulong fraction = w.mantissa << (64 + shift);
  return whole + (fraction > (1UL << 63) - (whole & 1));
}

Wide Rounded(Wide w) {
  return IsRegular(w) ? Normalized((Wide){InUnits(w, 0), 0, w.sign}) : w;
}

// The bits of `w` in the result's type, as the host's Cast would give them.
ulong Encode(Wide w, constant struct Result* as) {
  const int width = 8 * as->size;
  const ulong top_bit = 1UL << (width - 1);
  const bool negative = w.sign < 0;
  if (as->encoding == kAsBool) return w.sign != 0;
  if (as->encoding == kAsUnsigned) {
    return negative ? 0 : min(InUnits(w, 0), 2 * top_bit - 1);
  }
  if (as->encoding == kAsSigned) {
    return negative ? -min(InUnits(w, 0), top_bit)
                    : min(InUnits(w, 0), top_bit - 1);
  }
  const int fraction_bits = as->digits - 1;
  const int bias = (1 << (width - fraction_bits - 2)) - 1;
  const ulong infinity = (2UL * bias + 1) << fraction_bits;
  if (isnan(w.sign)) return infinity | 1UL << (fraction_bits - 1);
  if (w.sign == 0) return 0;
  const int exponent = max(w.exponent + 63 - (int)clz(w.mantissa), 1 - bias);
  // The leading bit, and any carry from rounding, add to the exponent field.
  const ulong magnitude =
      isinf(w.sign) || exponent > bias
          ? infinity
          : ((ulong)(exponent + bias - 1) << fraction_bits) +
                InUnits(w, exponent - fraction_bits);
  return negative ? magnitude | top_bit : magnitude;
}
