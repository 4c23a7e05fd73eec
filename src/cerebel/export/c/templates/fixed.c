/* Qn means n bits after the binary point. Right shifts of negative numbers are taken to be arithmetic. */
static inline int32_t $clamp(int32_t x, int32_t limit) {
    return x > limit ? limit : x < -limit ? -limit : x;
}

/* x / 2^shift, rounded and saturated. */
static int32_t $reduce(int64_t x, int shift, int32_t limit) {
    if (shift > 0) x = ((x >> (shift - 1)) + 1) >> 1;
    return x > limit ? limit : x < -limit ? -limit : (int32_t)x;
}

/* x * factor / 2^16 for x >= 0, without a 64-bit product. */
static inline int32_t $scaled(int32_t x, uint32_t factor) {
    return (int32_t)(((uint32_t)x >> 16) * factor + ((((uint32_t)x & 0xffff) * factor) >> 16));
}

/* x * share / 2^15, without a 64-bit product. */
static inline int32_t $weighted(int32_t x, int32_t share) {
    return (x >> 15) * share + (((x & 0x7fff) * share) >> 15);
}

/* Q14 within 31, squared into Q16. */
static inline int32_t $square16(int32_t x) {
    const int32_t top = (x + 64) >> 7;
    return (top * (x - 64 * top)) >> 4;
}

/* Leaves room to sum thousands of squares. */
static int64_t $square32(int32_t x) {
    return ((int64_t)x * x) >> 10;
}

/* 2^31 / x for x >= 2^15, in a tenth of the flash that the library's division takes. */
static int32_t $reciprocal(uint32_t x) {
    uint32_t rest = 16384, result = 0;
    for (int k = 0; k < 18; k++) {
        result *= 2;
        rest *= 2;
        if (rest >= x) {
            rest -= x;
            result++;
        }
    }
    return (int32_t)((result + 1) >> 1);
}

/* x / y in Q32. */
static int64_t $quotient(int32_t x, int64_t y) {
    return x * ((int64_t)1 << 32) / (y ? y : 1);
}

/* tanh(x), from Q16 to Q15. */
static inline int32_t $tanh16(int32_t x) {
    const int32_t size = x < 0 ? -x : x, k = size >> 10;
    int32_t y = 32768;
    if (k < 384) {
        const int32_t low = $tanh_points[k];
        y = (low + ((($tanh_points[k + 1] - low) * (size & 1023) + 1536) >> 10)) >> 1;
    }
    return x < 0 ? -y : y;
}

/* 2^-x for x >= 0, from Q16 to Q15. */
static inline int32_t $decay16(int32_t x) {
    const int32_t whole = x >> 16, k = (x >> 9) & 127, high = $decay_points[k];
    if (whole > 15) return 0;
    return ((((high + 65535) * 512 - (high - $decay_points[k + 1]) * (x & 511)) >> (whole + 10)) + 1) >> 1;
}

/* A curve made of cubics, each 2^bits wide, in Q30. */
static int32_t $curve(const int32_t (*cubics)[4], int32_t x, int bits) {
    const int32_t *c = cubics[x >> bits], along = (x & (((int32_t)1 << bits) - 1)) << (31 - bits);
    int32_t y = c[3];
    for (int k = 2; k >= 0; k--) y = c[k] + (int32_t)(((int64_t)y * along + 0x40000000) >> 31);
    return y;
}

/* tanh(x), from Q26 to Q30. */
static int32_t $tanh32(int32_t x) {
    const int32_t size = x < 0 ? -x : x, y = size >> 29 ? 0x40000000 : $curve($tanh_cubics, size, 23);
    return x < 0 ? -y : y;
}

/* 2^-x for x >= 0, from Q(bits) to Q30. */
static int32_t $decay32(int32_t x, int bits) {
    const int32_t whole = x >> bits;
    return whole > 30 ? 0 : $curve($decay_cubics, (x - (whole << bits)) << (30 - bits), 26) >> whole;
}

/* The base-2 logarithm of an integer, in Q24. Anything below 1 counts as a half. */
static int32_t $log32(int32_t x) {
    int32_t whole = 30;
    if (x < 1) return -0x1000000;
    for (; x < 0x1000000; x <<= 6) whole -= 6;
    for (; x < 0x40000000; x <<= 1) whole--;
    return whole * 0x1000000 + ($curve($log_cubics, x - 0x40000000, 25) >> 6);
}

/* The sine of an angle in turns, from Q(bits) to Q30. */
static int32_t $sin32(int32_t x, int bits) {
    const int32_t half = (int32_t)1 << (bits - 1), y = $curve($sin_cubics, (x & (half - 1)) << (32 - bits), 26);
    return x & half ? -y : y;
}

/* The angle of the point (x, y), in turns and Q30. */
static int32_t $atan32(int32_t y, int32_t x) {
    const int32_t up = y < 0 ? -y : y, across = x < 0 ? -x : x;
    const int64_t slope = up > across ? $quotient(across, up) : $quotient(up, across);
    int32_t angle = $curve($atan_cubics, (int32_t)(slope >> 2), 26);
    if (up > across) angle = 0x10000000 - angle;
    if (x < 0) angle = 0x20000000 - angle;
    return y < 0 ? -angle : angle;
}

static int16_t $nearest(float x) {
    if (x > -32767.0f && x < 32767.0f) return (int16_t)(x < 0.0f ? x - 0.5f : x + 0.5f);
    return (int16_t)(x > 0.0f ? 32767 : x < 0.0f ? -32767 : 0);
}
