//! Where an invocation is in its dispatch, and the built-in inputs that follow from that.

use crate::vm::program::Builtin;

#[derive(Clone, Copy)]
pub struct Coordinates {
    pub group: [u32; 3],
    pub group_count: [u32; 3],
    pub local: [u32; 3],
    pub group_size: [u32; 3],
    /// Consecutive indices fill a subgroup.
    pub index: u32,
    pub subgroup_size: u32,
}

/// Every point of a box, with x changing fastest.
pub fn grid(size: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let [width, height, depth] = if size.contains(&0) { [0; 3] } else { size };
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

impl Coordinates {
    pub fn global(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            self.group[axis].wrapping_mul(self.group_size[axis]).wrapping_add(self.local[axis])
        })
    }

    pub fn lane(&self) -> u32 {
        self.index % self.subgroup_size
    }

    pub fn builtin(&self, builtin: Builtin) -> [u32; 4] {
        let scalar = |x| [x, 0, 0, 0];
        let vector = |[x, y, z]: [u32; 3]| [x, y, z, 0];
        let below = |lane: u32| !u128::MAX.unbounded_shl(lane);
        let lanes = |from: u32, to: u32| {
            [0, 32, 64, 96].map(|shift| ((below(to) & !below(from)) >> shift) as u32)
        };
        let (lane, size) = (self.lane(), self.subgroup_size);
        match builtin {
            Builtin::GlobalInvocationId => vector(self.global()),
            Builtin::LocalInvocationId => vector(self.local),
            Builtin::LocalInvocationIndex => {
                let ([x, y, z], [width, height, _]) = (self.local, self.group_size);
                scalar((z * height + y) * width + x)
            }
            Builtin::WorkgroupId => vector(self.group),
            Builtin::WorkgroupSize => vector(self.group_size),
            Builtin::NumWorkgroups => vector(self.group_count),
            Builtin::SubgroupSize => scalar(size),
            Builtin::SubgroupLocalInvocationId => scalar(lane),
            Builtin::SubgroupId => scalar(self.index / size),
            Builtin::NumSubgroups => scalar(self.group_size.iter().product::<u32>().div_ceil(size)),
            Builtin::SubgroupEqMask => lanes(lane, lane + 1),
            Builtin::SubgroupLtMask => lanes(0, lane),
            Builtin::SubgroupLeMask => lanes(0, lane + 1),
            Builtin::SubgroupGtMask => lanes(lane + 1, size),
            Builtin::SubgroupGeMask => lanes(lane, size),
        }
    }
}
