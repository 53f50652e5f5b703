//! Packed rows against a plain list.

use clockscope_trace::packed::{Layout, Packed, Stored};
use proptest::prelude::*;
use proptest::sample::Index;

use super::made_up::MadeUp;
use crate::generate::config;

#[derive(Clone)]
struct OneOfEach;

impl Layout<3> for OneOfEach {
    const COLUMNS: [Stored; 3] = [Stored::Changes, Stored::All, Stored::NonZero];
}

#[test]
fn cells_of_every_width_come_back() {
    let (mut random, mut rows, mut packed) = (MadeUp::new(1), Vec::new(), Packed::<3, OneOfEach>::default());
    for (bits, least) in (0..=64).flat_map(|bits| [(bits, 0), (bits, i64::MIN), (bits, -1)]) {
        let most = !u64::MAX.unbounded_shl(bits);
        for _ in 0..64 {
            let distance = [0, most, most & random.below(usize::MAX) as u64][random.below(3)];
            rows.push([least.wrapping_add_unsigned(distance); 3]);
            packed.push(rows[rows.len() - 1]);
        }
    }
    assert!((0..rows.len()).all(|index| packed.get(index) == rows[index]));
    assert!(packed.rows(0..rows.len()).eq(rows.iter().copied()));
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn a_prefix_grows_apart(length in 1..13_000_usize, cut: Index, rounding in prop::sample::select(&[1, 64, 4096][..])) {
        let row = |index: usize| [index as i64 / 3, -(index as i64), index as i64 % 5];
        let mut whole = Packed::<3, OneOfEach>::default();
        (0..length).for_each(|index| whole.push(row(index)));
        let cut = cut.index(length + 1) / rounding * rounding;
        let mut fork = whole.prefix(cut);
        prop_assert_eq!(fork.count_up_to(0, 1000), cut.min(3003));
        prop_assert_eq!(fork.count_on_to(cut.min(length % 3003), 0, 1000), cut.min(3003));
        (0..4200).for_each(|index| fork.push(row(cut + index + 7)));
        prop_assert!(fork.rows(0..fork.len()).eq((0..cut).chain(cut + 7..cut + 4207).map(row)));
        prop_assert!(whole.rows(cut..length).eq((cut..length).map(row)));
        prop_assert_eq!(fork.common_len(&whole), cut);
    }
}
