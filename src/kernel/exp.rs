//! The exponential function, without branches, so that loops over it are vectorized.
//!
//! It has the bits of `libm::exp` on every platform, because it uses the same range reduction and rational
//! approximation. The templates in `export/` restate it in C and Rust.

/// ln 2 is split in two parts, so that multiplying the high part by an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// The minimax polynomial for (r − c) / r² in r², from its highest degree, where eʳ = 1 + r + r·c / (2 − c).
const COEFFICIENTS: [f64; 5] = [
    4.138_136_797_057_238_5e-8,
    -1.653_390_220_546_525_2e-6,
    6.613_756_321_437_934e-5,
    -2.777_777_777_701_559_3e-3,
    0.166_666_666_666_666_02,
];

/// Below these magnitudes of x, the result is 1 + x, and the exponent is 0.
const LINEAR_LIMIT: f64 = f64::from_bits(0x3e30_0001 << 32);
const ZERO_EXPONENT_LIMIT: f64 = f64::from_bits(0x3fd6_2e43 << 32);

/// Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum.
const ROUNDING_OFFSET: f64 = (3u64 << 51) as f64;

/// Computes eˣ as 2ᵏ·eʳ, where k is an integer and |r| is at most about (ln 2) / 2.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // The result has underflowed to 0 or overflowed at these bounds.
    let x = x.clamp(-746.0, 710.0);
    let magnitude = x.abs();
    let exponent = floor(std::f64::consts::LOG2_E * magnitude + 0.5);
    let exponent = if magnitude < ZERO_EXPONENT_LIMIT { 0.0 } else { exponent.copysign(x) };

    let high = x - exponent * LN_2_HIGH;
    let low = exponent * LN_2_LOW;
    let remainder = high - low;
    let square = remainder * remainder;
    let polynomial = COEFFICIENTS[1..].iter().fold(COEFFICIENTS[0], |sum, term| term + square * sum);
    let correction = remainder - square * polynomial;
    let mantissa = 1.0 + (remainder * correction / (2.0 - correction) - low + high);

    // 2ᵏ may be out of range, but neither factor is. Only the second multiplication can round.
    let half_exponent = round(0.5 * exponent);
    let result =
        mantissa * compute_power_of_two(half_exponent) * compute_power_of_two(exponent - half_exponent);
    if magnitude < LINEAR_LIMIT { 1.0 + x } else { result }
}

/// `f64::round` and `f64::floor` are library calls on targets without SSE4.1.
#[inline(always)]
fn round(value: f64) -> f64 {
    (value + ROUNDING_OFFSET) - ROUNDING_OFFSET
}

#[inline(always)]
fn floor(value: f64) -> f64 {
    let nearest = round(value);
    if nearest > value { nearest - 1.0 } else { nearest }
}

/// `exponent` is an integer from −1022 to 1023.
#[inline(always)]
fn compute_power_of_two(exponent: f64) -> f64 {
    f64::from_bits((exponent + (1023.0 + ROUNDING_OFFSET)).to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_libm_bit_for_bit() {
        let uniform = crate::rng(0).rand(100_000, 1);
        let random = [1e-8, 1.0, 4.0, 80.0, 1500.0].map(|width| uniform.map(|value| width * (value - 0.5)));
        // The exponent changes at odd multiples of (ln 2) / 2, and subnormal results round differently.
        let transitions = (0..2200).map(|multiple| f64::from(multiple) * std::f64::consts::LN_2 / 2.0);
        let limits = [LINEAR_LIMIT, ZERO_EXPONENT_LIMIT, f64::MAX, f64::INFINITY];
        let neighbors = transitions.chain(limits).flat_map(|center| {
            std::iter::successors(Some(center.next_down().next_down()), |x| Some(x.next_up())).take(5)
        });
        for x in neighbors.flat_map(|x| [x, -x]).chain(random.iter().flatten().copied()) {
            assert_eq!(exp(x).to_bits(), libm::exp(x).to_bits(), "x = {x:e}");
        }
        assert!(exp(f64::NAN).is_nan());
    }
}
