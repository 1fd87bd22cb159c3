//! Words whose bits each stand for one lane.

/// The positions of the bits that are set, in rising order.
pub fn set_lanes(mut lanes: u32) -> impl Iterator<Item = usize> {
    (0..lanes.count_ones()).map(move |_| {
        let lane = lanes.trailing_zeros() as usize;
        lanes &= lanes - 1;
        lane
    })
}

/// Each byte with its bits spread over eight lanes, as all ones or all zeros.
pub static LANE_MASKS: [[u16; 8]; 256] = {
    let (mut masks, mut i) = ([[0; 8]; 256], 0);
    while i < 256 * 8 {
        masks[i / 8][i % 8] = (((i / 8) >> (i % 8)) as u16 & 1).wrapping_neg();
        i += 1;
    }
    masks
};
