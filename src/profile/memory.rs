//! What a query holds at its peak, and whether the limits allow that.

use super::{Basis, Load, Profile, Settings};
use crate::cluster::Metrics;

#[derive(Clone, Debug)]
pub struct MemoryUse {
    /// The most that the operators hold at once, were nothing spilled.
    pub needed: Load,
    /// The same without what may be spilled. The limits apply to this.
    pub pinned: Load,
    /// What the fullest worker could hold if Trino's buffers filled too.
    pub with_buffers: f64,
    /// If not, the figures are lower bounds: a size is unknown, or a run was stopped.
    pub is_whole: bool,
    /// Where a size is unknown: what would be pinned if no unknown step dropped a row.
    pub ceiling: Load,
    /// The operation that holds the most of it.
    pub holder: Option<usize>,
    /// The limit that a run was stopped by.
    pub stopped_by: Option<MemoryLimit>,
    /// Each worker's peak, where each is known.
    pub by_worker: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryLimit {
    PerWorker,
    Total,
    /// A worker's whole memory, which all queries share. Only a real cluster has it.
    Pool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Fits,
    /// The operators fit, but Trino's buffers may take a worker over the limit.
    Narrowly,
    Spills,
    Breaks(MemoryLimit),
    Unknown,
}

impl MemoryUse {
    pub const UNKNOWN: Self = Self {
        needed: Load::UNKNOWN,
        pinned: Load::UNKNOWN,
        with_buffers: f64::NAN,
        is_whole: false,
        ceiling: Load::UNKNOWN,
        holder: None,
        stopped_by: None,
        by_worker: Vec::new(),
    };

    /// That of a run, which is taken to have reached its peak.
    pub fn of(metrics: &Metrics) -> Self {
        let (total, most) =
            (metrics.pinned_total_memory as f64, metrics.pinned_worker_memory as f64);
        Self {
            needed: Load {
                total: metrics.peak_total_memory as f64,
                ..Load::of(&metrics.peak_memory)
            },
            pinned: Load { total, most },
            with_buffers: Load::of(&metrics.peak_with_buffers).most,
            is_whole: true,
            by_worker: metrics.peak_memory.iter().map(|bytes| *bytes as f64).collect(),
            ..Self::UNKNOWN
        }
    }

    /// What stays in memory: all that must, and as much of the rest as the limits leave room for.
    pub fn held(&self, settings: &Settings) -> Load {
        let Self { needed, pinned, .. } = *self;
        if !settings.spills {
            return needed;
        }
        let room = (settings.worker_limit / needed.most).min(settings.total_limit / needed.total);
        let kept = |needed: f64, pinned: f64| pinned.max((needed * room.min(1.0)).floor());
        Load { total: kept(needed.total, pinned.total), most: kept(needed.most, pinned.most) }
    }

    /// The upper figure for the fullest worker.
    pub fn held_with_buffers(&self, settings: &Settings) -> f64 {
        self.with_buffers - (self.needed.most - self.held(settings).most)
    }
}

impl MemoryLimit {
    pub fn error_name(self) -> &'static str {
        match self {
            Self::PerWorker => "EXCEEDED_LOCAL_MEMORY_LIMIT",
            Self::Total => "EXCEEDED_GLOBAL_MEMORY_LIMIT",
            Self::Pool => "CLUSTER_OUT_OF_MEMORY",
        }
    }
}

impl Settings {
    /// The first limit that holding this much would break.
    pub fn limit_broken_by(&self, held: Load) -> Option<MemoryLimit> {
        let per_worker = (held.most > self.worker_limit).then_some(MemoryLimit::PerWorker);
        per_worker.or((held.total > self.total_limit).then_some(MemoryLimit::Total))
    }
}

impl Profile {
    pub fn fit(&self) -> Fit {
        let MemoryUse { pinned, stopped_by, is_whole, .. } = self.memory;
        match stopped_by.or(self.settings.limit_broken_by(pinned)) {
            Some(limit) => Fit::Breaks(limit),
            // A real query that ran to its end kept its limits, whatever they were.
            None if self.reported.is_some() && self.basis == Basis::Measured => {
                if self.was_cut_short { Fit::Unknown } else { Fit::Fits }
            }
            None if !is_whole || self.settings.worker_limit.is_nan() => Fit::Unknown,
            None if self.spilled().total > 0.0 => Fit::Spills,
            None if self.held_with_buffers() > self.settings.worker_limit => Fit::Narrowly,
            None => Fit::Fits,
        }
    }

    pub fn held(&self) -> Load {
        self.memory.held(&self.settings)
    }

    /// The same, but unknown where a forecast has only a lower bound. A run has what it reached.
    pub fn known_held(&self) -> Load {
        if self.memory.is_whole || self.basis == Basis::Measured {
            self.held()
        } else {
            Load::UNKNOWN
        }
    }

    /// What goes to disk.
    pub fn spilled(&self) -> Load {
        let (needed, held) = (self.memory.needed, self.held());
        Load { total: needed.total - held.total, most: needed.most - held.most }
    }

    pub fn held_with_buffers(&self) -> f64 {
        self.memory.held_with_buffers(&self.settings)
    }
}
