//! A table of bounded weight. When it is full, the half that was used longest ago is evicted.

use std::hash::Hash;

use hashbrown::HashMap;

pub struct Recent<K, V, const CAPACITY: usize> {
    entries: HashMap<K, Entry<V>>,
    weight: usize,
    clock: u64,
}

struct Entry<V> {
    value: V,
    weight: usize,
    used: u64,
}

impl<K, V, const CAPACITY: usize> Default for Recent<K, V, CAPACITY> {
    fn default() -> Self {
        Self { entries: HashMap::new(), weight: 0, clock: 0 }
    }
}

impl<K: Hash + Eq, V, const CAPACITY: usize> Recent<K, V, CAPACITY> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        let entry = self.entries.get_mut(key)?;
        self.clock += 1;
        entry.used = self.clock;
        Some(&entry.value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let entry = self.entries.remove(key)?;
        self.weight -= entry.weight;
        Some(entry.value)
    }

    /// The table may exceed its capacity by this one entry.
    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        while self.weight > CAPACITY {
            self.evict_older_half();
        }
        self.clock += 1;
        self.weight += weight;
        let replaced = self.entries.insert(key, Entry { value, weight, used: self.clock });
        self.weight -= replaced.map_or(0, |entry| entry.weight);
    }

    fn evict_older_half(&mut self) {
        let mut times: Vec<u64> = self.entries.values().map(|entry| entry.used).collect();
        let (_, &mut median, _) = times.select_nth_unstable((self.entries.len() - 1) / 2);
        self.entries.retain(|_, entry| entry.used > median);
        self.weight = self.entries.values().map(|entry| entry.weight).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn it_stays_within_its_capacity_and_keeps_what_is_in_use() {
        let mut table = Recent::<u32, u32, 100>::default();
        table.insert(0, 7, 10);
        for key in 1..1000 {
            table.insert(key, key, 10);
            assert!(table.len() <= 11);
            assert_eq!(table.get(&0), Some(&7));
        }
        assert_eq!((table.remove(&999), table.remove(&1)), (Some(999), None));
    }
}
