/* Tests the bits, because -ffast-math removes isfinite(). */
static int $finite(const float *x, int n) {
    for (int i = 0; i < n; i++) {
        uint32_t bits;
        memcpy(&bits, &x[i], sizeof bits);
        if ((bits & 0x7f800000) == 0x7f800000) return 0;
    }
    return 1;
}

/* No overflow reaches an output or the state. */
static float $bounded(float x) {
    if ($finite(&x, 1)) return x;
    return x > 0.0f ? FLT_MAX : x < 0.0f ? -FLT_MAX : 0.0f;
}

static float $sign(float x) {
    return x > 0.0f ? 1.0f : x < 0.0f ? -1.0f : 0.0f;
}

static float $share(float x, float total) {
    return total > 0.0f || total < 0.0f ? x / total : 0.0f;
}

#if defined(__FAST_MATH__)
#error "This file keeps track of rounding errors, which -ffast-math would optimise away."
#endif
/* The number hi + lo, in which lo holds what rounding took from hi. */
typedef struct {
    float hi, lo;
} $pair;

static $pair $join(float hi, float lo) {
    const $pair joined = {hi, lo};
    return joined;
}

static $pair $tidy(float large, float small) {
    const float hi = large + small;
    return $finite(&hi, 1) ? $join(hi, small - (hi - large)) : $join($bounded(large), 0.0f);
}

static $pair $add($pair a, $pair b) {
    const float sum = a.hi + b.hi, from_b = sum - a.hi;
    return $tidy(sum, ((a.hi - (sum - from_b)) + (b.hi - from_b)) + (a.lo + b.lo));
}

static $pair $negate($pair a) {
    return $join(-a.hi, -a.lo);
}

static $pair $subtract($pair a, $pair b) {
    return $add(a, $negate(b));
}

static $pair $multiply($pair a, $pair b) {
    const float product = a.hi * b.hi;
    return $tidy(product, fmaf(a.hi, b.hi, -product) + (a.hi * b.lo + a.lo * b.hi));
}

static $pair $divide($pair a, $pair b) {
    const float quotient = a.hi / b.hi;
    return $tidy(quotient, $subtract(a, $multiply(b, $join(quotient, 0.0f))).hi / b.hi);
}

static int $above($pair a, $pair b) {
    return a.hi > b.hi || (a.hi >= b.hi && a.lo > b.lo);
}

static $pair $minimum($pair a, $pair b) {
    return $above(a, b) ? b : a;
}

static $pair $maximum($pair a, $pair b) {
    return $above(b, a) ? b : a;
}

/* Takes out a power of two, and sums the Taylor series of the rest. */
static $pair $exp($pair x) {
    if (fabsf(x.hi) > 87.0f) return $join($bounded(expf(x.hi)), 0.0f);
    const float doublings = rintf(x.hi * 1.442695f), power = ldexpf(1.0f, (int)doublings);
    const $pair rest = $subtract(x, $multiply($join(doublings, 0.0f), $join(0.6931472f, -1.9046542e-9f)));
    $pair sum = $join(1.0f, 0.0f);
    float factor = 1.0f;
    for (int k = 10; k > 0; k--) {
        factor *= (float)k;
        sum = $add($multiply(sum, rest), $join(factor, 0.0f));
    }
    sum = $divide(sum, $join(factor, 0.0f));
    return $join(sum.hi * power, sum.lo * power);
}

static $pair $tanh($pair x) {
    const $pair one = $join(1.0f, 0.0f), grown = $exp($minimum($add(x, x), $join(40.0f, 0.0f)));
    return $divide($subtract(grown, one), $add(grown, one));
}
