//! The schedules that are worth timing against a chosen one. Each gives the same bits as that does.

use zonda_kernel::{Form, Inner, Schedule};

use crate::facts::Scale;
use crate::lower::Ways;
use crate::pipeline::Launch;

/// As words to be [forced](super::force), with the likeliest first. Some may turn out not to be legal.
pub fn rivals(chosen: &Schedule, ways: &Ways, launch: &Launch) -> Vec<String> {
    let (target, facts) = (launch.target, launch.facts);
    if facts.scale == Scale::default() || facts.shares.watched {
        return Vec::new();
    }
    // A reduction and a gathered sum are grouped by their schedule, and a kernel for groups has its own.
    if !matches!(target.form, Form::ForEach(_) | Form::ForEachLong) || chosen.gather.is_some() {
        return Vec::new();
    }
    let (cpu, [x, y]) = (target.capabilities.cpu, chosen.tile);
    let near = |name: &str, now: u32| [now * 2, now / 2].map(|number| format!("{name}={number}"));
    let tiles = |all: &[[u32; 2]]| Vec::from_iter(all.iter().map(|[x, y]| format!("tile={x}x{y}")));
    let mut all = Vec::new();
    if !cpu && !chosen.inner.is_cooperative() {
        all.extend(near("group", chosen.group));
    }
    // With fast math, other code could regroup a sum, or fuse another of its multiplications.
    if !target.options.fast_math {
        match chosen.inner {
            Inner::Alone if cpu && y > 1 => all.extend(tiles(&[[1, y * 2], [1, y / 2]])),
            Inner::Alone if cpu => {
                // Where neighbouring iterations read neighbouring elements, a team would be many times slower.
                let teaming = facts.scale.work.and_then(|_| ways.teaming());
                let lanes = teaming.filter(|it| it.traits.iter().any(|it| it.walks)).map(|it| it.sub_group());
                all.extend(lanes.map(|lanes| format!("team={lanes} group={}", 16 * lanes)));
            }
            Inner::Alone => all.extend(tiles(&[[x, y * 2], [x, y / 2], [x / 2, y]])),
            Inner::Team { .. } | Inner::Balance if cpu => {
                all.extend(near("turns", chosen.turns));
                all.push("team=1 group=1024".into());
            }
            Inner::Team { size, .. } => all.extend([near("team", size), near("turns", chosen.turns)].concat()),
            Inner::Balance => all.extend(near("turns", chosen.turns)),
            Inner::Jam(turns) => all.extend(near("jam", turns)),
            Inner::Stage(depth) => all.extend(near("stage", depth).into_iter().chain(tiles(&[[x, y / 2], [x, y * 2]]))),
            Inner::Matrix => all.extend(tiles(&[[x, y / 2], [x, y * 2]])),
            Inner::Blocks => all.extend(tiles(&[[x / 2, y], [x * 2, y]])),
            Inner::Pack(depth) => all.extend(tiles(&[[1, y * 2], [1, y / 2]]).into_iter().chain(near("pack", depth))),
            Inner::Transpose => {}
        }
    }
    all.retain(|words| chosen.with(words).is_ok_and(|rival| rival != *chosen));
    all
}
