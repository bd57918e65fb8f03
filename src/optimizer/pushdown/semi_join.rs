//! Where the conditions at a semi join go.

use super::{Destinations, Pushdown};
use crate::error::Result;
use crate::functions::is_deterministic;
use crate::optimizer::expression::{Equalities, conjunction};
use crate::plan::{Expr, Operator, Plan, SemiJoin, Symbol};

impl Pushdown<'_, '_> {
    pub(super) fn push_into_semi_join(
        &mut self,
        plan: &Plan,
        join: &SemiJoin,
        inherited: Vec<Expr>,
    ) -> Result<Plan> {
        let in_probe = &|symbol: &Symbol| plan.probe().has_output(symbol);
        let mut join = join.clone();
        let mut to = Destinations::default();
        let own = Equalities::new(&inherited);
        let split = own.split(in_probe);
        to.above.extend(split.outside.into_iter().chain(split.across));

        // Only if rows without a match are dropped does it act as an inner join, whose sides can
        // share their conditions. NOT IN needs every build row, the NULLs most of all.
        let is_filtering = inherited.contains(&Expr::from(&join.matched));
        let equalities =
            if is_filtering { self.share_keys(plan, &join, &inherited, &mut to) } else { own };
        let mut for_probe = Vec::new();
        for conjunct in Equalities::others(&inherited) {
            match equalities.rewrite(conjunct, in_probe) {
                Some(restated) => for_probe.push(restated),
                None => to.above.push(conjunct.clone()),
            }
        }
        for_probe.extend(to.probe.into_iter().chain(split.inside));
        if let Some(publisher) = self.publisher.as_mut().filter(|_| is_filtering) {
            for_probe.push(publisher.publish_semi(&mut join));
        }
        let inputs = vec![self.push(plan.probe(), for_probe)?, self.push(plan.build(), to.build)?];
        Ok(Plan::new(Operator::SemiJoin(join), inputs).filter(conjunction(to.above)))
    }

    /// Tells each side what is known of the other's key, and returns all the equalities.
    fn share_keys(
        &mut self,
        plan: &Plan,
        join: &SemiJoin,
        inherited: &[Expr],
        to: &mut Destinations,
    ) -> Equalities {
        let in_probe = &|symbol: &Symbol| plan.probe().has_output(symbol);
        let in_build = &|symbol: &Symbol| plan.build().has_output(symbol);
        let [of_probe, of_build] = [plan.probe(), plan.build()].map(|side| self.effective.of(side));
        let keys = [Expr::from(&join.probe_key).equals((&join.build_key).into())];
        let with = |known: &[&[Expr]]| {
            Equalities::new(inherited.iter().chain(known.iter().copied().flatten()).chain(&keys))
        };
        let all = with(&[&of_probe, &of_build]);
        to.probe.extend(Equalities::others(&of_build).filter_map(|it| all.rewrite(it, in_probe)));
        to.probe.extend(with(&[&of_build]).split(in_probe).inside);
        let about_probe = Equalities::others(inherited).chain(Equalities::others(&of_probe));
        let about_probe = about_probe.filter(|conjunct| is_deterministic(conjunct));
        to.build.extend(about_probe.filter_map(|it| all.rewrite(it, in_build)));
        to.build.extend(with(&[&of_probe]).split(in_build).inside);
        all
    }
}
