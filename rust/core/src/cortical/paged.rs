//! A table that takes memory only where it has been written to.

/// A usual column's cells fill one page.
const PAGE: usize = 32;

/// Values by number. A place that was never written to has none.
#[derive(Debug, Clone, Default)]
pub struct Paged<T>(Vec<Option<Box<[T; PAGE]>>>);

impl<T: Default> Paged<T> {
    #[inline(always)]
    pub fn get(&self, place: usize) -> Option<&T> {
        Some(&self.0.get(place / PAGE)?.as_ref()?[place % PAGE])
    }

    /// The value at `place`, which starts as the default.
    #[inline(always)]
    pub fn entry(&mut self, place: usize) -> &mut T {
        if place / PAGE >= self.0.len() {
            self.0.resize_with(place / PAGE + 1, || None);
        }
        &mut self.0[place / PAGE].get_or_insert_with(Self::blank_page)[place % PAGE]
    }

    #[cold]
    fn blank_page() -> Box<[T; PAGE]> {
        Box::default()
    }
}

impl<T> Paged<Vec<T>> {
    /// The list at `place`, which starts empty.
    #[inline(always)]
    pub fn list(&self, place: u32) -> &[T] {
        self.get(place as usize).map_or(&[], Vec::as_slice)
    }
}
